#nullable enable
using System;

namespace Kagami
{
    /// <summary>Why a connection closed. The numbers travel on the wire, and a server may send one that is not listed.</summary>
    public enum CloseReason
    {
        /// <summary>One side hung up on purpose.</summary>
        Closed = 1,
        /// <summary>The server stopped.</summary>
        Shutdown = 2,
        /// <summary>The game removed the client; see <see cref="CloseError.Code"/>.</summary>
        Kicked = 3,
        /// <summary>The game did not admit the client; see <see cref="CloseError.Code"/>.</summary>
        Refused = 4,
        /// <summary>The server has no room.</summary>
        Full = 5,
        /// <summary>The protocol or game versions differ.</summary>
        Version = 6,
        /// <summary>The two sides give one name different kinds.</summary>
        Schema = 7,
        /// <summary>The peer fell silent, or a handshake took too long.</summary>
        Timeout = 8,
        /// <summary>One side did not keep up with what it was sent.</summary>
        TooSlow = 9,
        /// <summary>Malformed input.</summary>
        Protocol = 10,
        /// <summary>Oversized input.</summary>
        TooLarge = 11,
        /// <summary>Input past the rate limit.</summary>
        TooFrequent = 12,
        /// <summary>A handler failed.</summary>
        Internal = 13,
        /// <summary>The link broke or could not be made.</summary>
        Network = 14,
        /// <summary>A newer connection has taken the player.</summary>
        TakenOver = 15,
        /// <summary>The player has moved to another server.</summary>
        Transferred = 16,
    }

    /// <summary>Tells why a connection ended.</summary>
    public sealed class CloseError
    {
        private static readonly string[] Meanings =
        {
            "connection closed", "server shut down", "kicked", "refused", "server full", "wrong version",
            "schema mismatch", "timed out", "too slow", "malformed input", "too large", "too frequent",
            "internal error", "network failure", "taken over", "transferred",
        };

        public CloseError(CloseReason reason, string text = "", int code = 0)
        {
            Reason = reason;
            Text = text;
            Code = code;
        }

        public CloseReason Reason { get; }

        /// <summary>Detail for people. It may come from the server. Its first 512 bytes reach the peer.</summary>
        public string Text { get; }

        /// <summary>The game's own code, for a kick or a refusal.</summary>
        public int Code { get; }

        /// <summary>One line for a log, with the text quoted and its control characters escaped.</summary>
        public override string ToString()
        {
            int number = (int)Reason;
            string line = number >= 1 && number <= Meanings.Length ? Meanings[number - 1] : $"close reason {number}";
            if (Code != 0)
            {
                line += FormattableString.Invariant($" (code {Code})");
            }
            return Text.Length == 0 ? line : line + ": " + Json.Quote(Text);
        }
    }
}
