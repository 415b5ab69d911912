#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Kagami
{
    /// <summary>The ways to one server, and the one whose turn it is.</summary>
    internal sealed class Dialers
    {
        // An attempt to resume or to reach a transfer's target may take this long. The pause after a failed one doubles.
        public const long AttemptTimeout = 4 * Nanoseconds.Second;
        private const long FirstPause = 100 * Nanoseconds.Millisecond, LongestPause = 2 * Nanoseconds.Second;

        /// <summary>How long a link may be silent before a session that can resume gives it up.</summary>
        public static readonly TimeSpan MaxSilence = TimeSpan.FromSeconds(3);
        public static readonly CloseError Silent = new(CloseReason.Timeout, "the link fell silent");

        private readonly List<IDialer> list;
        private int current;

        public Dialers(IEnumerable<IDialer> dialers) => list = dialers.ToList();

        public IDialer Current => list[current];

        public static Dialers Checked(IDialer dialer, IDialer[] fallbacks)
        {
            if (dialer == null || fallbacks.Contains(null))
            {
                throw new ArgumentNullException(nameof(dialer));
            }

            int plain = Array.FindIndex(fallbacks, fallback => !fallback.IsEncrypted);
            if (dialer.IsEncrypted && plain >= 0)
            {
                throw new ArgumentException($"Fallback {plain + 1} is not encrypted, although the first dialer is.", nameof(fallbacks));
            }

            return new Dialers(fallbacks.Prepend(dialer));
        }

        public static long NextPause(long pause) => Math.Clamp(2 * pause, FirstPause, LongestPause);

        /// <summary>Returns whether a link ended by accident, and not by either side's decision.</summary>
        public static bool LinkFailed(CloseError cause) => cause.Reason is CloseReason.Network or CloseReason.Timeout;

        /// <summary>Passes to the next dialer, and returns false if that is the first again.</summary>
        public bool Next() => (current = (current + 1) % list.Count) != 0;

        /// <summary>Follows a link's success. If that is encrypted, the others must be from now on.</summary>
        public void Settle()
        {
            if (!Current.IsEncrypted)
            {
                return;
            }

            current = list.Take(current).Count(dialer => dialer.IsEncrypted);
            list.RemoveAll(dialer => !dialer.IsEncrypted);
        }

        /// <summary>
        /// Returns the ways to an address that the server has named, or null and why there are none. An empty address
        /// stands for these dialers, starting with the one that works.
        /// </summary>
        public Dialers? To(string address, Func<string, IReadOnlyList<IDialer>?>? handler, Callbacks callbacks, out string refusal)
        {
            refusal = "the client has no TransferHandler";
            if (address.Length == 0)
            {
                return new Dialers(list.Skip(current).Concat(list.Take(current)));
            }
            if (handler == null)
            {
                return null;
            }

            IReadOnlyList<IDialer>? given = null;
            callbacks.Run(() => given = handler(address));
            refusal = "the client's TransferHandler gave no dialer";
            if (given == null || given.Count == 0 || given.Contains(null))
            {
                return null;
            }

            refusal = "the client's TransferHandler gave a dialer that would drop TLS";
            return given.Any(dialer => !dialer.IsEncrypted) && (given[0].IsEncrypted || Current.IsEncrypted) ? null : new Dialers(given);
        }
    }
}
