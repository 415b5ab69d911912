#nullable enable
using System;

namespace Kagami
{
    /// <summary>The connection ended, or could not be made, before a task had its outcome.</summary>
    public sealed class ConnectionClosedException : Exception
    {
        internal ConnectionClosedException(CloseError error) : base(error.ToString()) => Error = error;

        internal ConnectionClosedException(CloseReason reason, string text) : this(new CloseError(reason, text))
        {
        }

        public CloseError Error { get; }
    }

    /// <summary>The server's handler has failed a request.</summary>
    public sealed class RequestFailedException : Exception
    {
        internal RequestFailedException(int code, string text)
            : base(FormattableString.Invariant($"the request failed (code {code}): {Json.Quote(text)}")) =>
            (Code, Text) = (code, text);

        /// <summary>The game's own code, from its message.Error.</summary>
        public int Code { get; }

        /// <summary>The server's text, for people.</summary>
        public string Text { get; }
    }
}
