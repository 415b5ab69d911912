package codegen

import (
	"reflect"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/predict"
	"github.com/kagami/kagami/internal/state"
)

// An Option tells a generator what the schema does not.
type Option func(*options)

type options struct {
	inputs    []inputOption
	standIns  map[reflect.Type]reflect.Type
	rooms     bool
	namespace string
}

type inputOption struct {
	object reflect.Type
	fields func(*state.Type) ([]inputField, error)
}

// Input says that objects of type T are predicted from inputs of type I, as in netserver.Predict.
func Input[T identity.Object, I any]() Option {
	fields := func(t *state.Type) ([]inputField, error) {
		codec, err := predict.NewCodec[I](t)
		fields, idents, types := []inputField{}, newScope(), codec.Types()
		for i, f := range codec.Fields() {
			k := scalarKinds[types[i].Kind()]
			if k == kindFloat64 {
				k = kindFloat32
			}
			fields = append(fields, inputField{Name: f.Name, Ident: idents.claim(identOf(f.Name, "Value")), Kind: k})
		}
		return fields, err
	}
	return func(o *options) { o.inputs = append(o.inputs, inputOption{reflect.TypeFor[T](), fields}) }
}

// As describes T as if it were a Shape, wherever it travels as MessagePack. It is for a type with
// msgpack methods of its own, whose output no generator can know. Use any for a Shape that varies.
func As[T, Shape any]() Option {
	return func(o *options) { o.standIns[reflect.TypeFor[T]()] = reflect.TypeFor[Shape]() }
}

// Rooms adds the messages that a client exchanges with a lobby and its rooms. It is for a client of
// your own: the TypeScript and C# clients have them built in.
func Rooms() Option { return func(o *options) { o.rooms = true } }

// Namespace names the namespace of generated C#.
func Namespace(name string) Option { return func(o *options) { o.namespace = name } }
