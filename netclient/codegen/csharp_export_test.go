package codegen

// CSharpIdentityMembers are the names that generated classes leave to their base class.
var CSharpIdentityMembers = csIdentityMembers
