#nullable enable
using System;
using System.IO;

namespace Kagami.Transport
{
    /// <summary>Carries a close reason out of code that reads or writes.</summary>
    internal sealed class LinkException : IOException
    {
        public LinkException(CloseError error) : base(error.ToString()) => Error = error;

        public LinkException(CloseReason reason, string text) : this(new CloseError(reason, text)) { }

        public CloseError Error { get; }

        /// <summary>Finds the reason in an exception, which TLS may have wrapped.</summary>
        public static CloseError Explain(Exception thrown) => thrown switch
        {
            LinkException link => link.Error,
            { InnerException: Exception inner } => Explain(inner),
            _ => new CloseError(CloseReason.Network, thrown.Message),
        };
    }
}
