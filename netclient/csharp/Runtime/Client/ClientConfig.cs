#nullable enable
using System;
using System.Diagnostics;
using System.Threading;

namespace Kagami
{
    /// <summary>A client's settings. The defaults work, and the client keeps a copy.</summary>
    public sealed class ClientConfig
    {
        private static readonly Stopwatch Uptime = Stopwatch.StartNew();

        // Each moving object keeps its path for as long as these settings reach back, so they are bounded.
        private static readonly TimeSpan LongestMinDelay = TimeSpan.FromSeconds(10), LongestExtrapolation = TimeSpan.FromSeconds(1);

        /// <summary>
        /// For the server's Authenticate. With the route and the version they may take 32 KiB. Only TLS keeps them
        /// secret.
        /// </summary>
        public ReadOnlyMemory<byte> Credentials { get; set; }

        /// <summary>Picks one of the servers behind a shared port.</summary>
        public string Route { get; set; } = "";

        /// <summary>The game's own, for the server to compare with its Config.Version.</summary>
        public string Version { get; set; } = "";

        /// <summary>Makes the client wait for <see cref="NetworkClient.Ready"/>, after connecting and after each change of scene.</summary>
        public bool ManualReady { get; set; }

        /// <summary>How long it may take to be admitted.</summary>
        public TimeSpan ConnectTimeout { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>How long a request waits for its reply, not counting interruptions.</summary>
        public TimeSpan RequestTimeout { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>How many objects the server may make the client hold.</summary>
        public int MaxObjects { get; set; } = 1 << 20;

        /// <summary>How much may wait for the server to take it, before the client gives up the connection.</summary>
        public int SendQueueBytes { get; set; } = 8 << 20;

        /// <summary>
        /// Delays spawns, despawns, field changes, hooks, RPCs and messages until the moment that is drawn, so that they
        /// match the picture. Objects that the client owns, and replies, are not delayed.
        /// </summary>
        public bool Timeline { get; set; }

        /// <summary>
        /// How far a predicted number may be from the server's before <see cref="NetworkClient.OnCorrection"/> hears of
        /// it.
        /// </summary>
        public double PredictionTolerance { get; set; }

        /// <summary>Drawing waits long enough to have been smooth in this share of the last ten seconds, rounded to a tenth.</summary>
        public double Smoothness { get; set; } = 0.9;

        /// <summary>
        /// The least <see cref="NetworkClient.InterpolationDelay"/>, up to 10 s. It hides stalls that come without
        /// warning.
        /// </summary>
        public TimeSpan MinInterpolationDelay { get; set; }

        /// <summary>The most, as long as frames arrive in time for it. Null allows half a second more than the link needs.</summary>
        public TimeSpan? MaxInterpolationDelay { get; set; }

        /// <summary>How long objects keep their last velocity when frames run out, up to 1 s.</summary>
        public TimeSpan Extrapolation { get; set; }

        /// <summary>The client's only source of the time, in nanoseconds.</summary>
        internal Func<long> Now { get; set; } = () => Uptime.Elapsed.Ticks * 100;

        internal ClientConfig CheckedCopy()
        {
            Require(Finite(ConnectTimeout) > TimeSpan.Zero, nameof(ConnectTimeout), ConnectTimeout, "more than 0");
            Require(Finite(RequestTimeout) > TimeSpan.Zero, nameof(RequestTimeout), RequestTimeout, "more than 0");
            Require(MaxObjects > 0, nameof(MaxObjects), MaxObjects, "more than 0");
            Require(SendQueueBytes > 0, nameof(SendQueueBytes), SendQueueBytes, "more than 0");
            Require(PredictionTolerance >= 0, nameof(PredictionTolerance), PredictionTolerance, "0 or more");
            Require(Smoothness is > 0 and <= 1, nameof(Smoothness), Smoothness, "more than 0, and at most 1");
            Require(
                MinInterpolationDelay >= TimeSpan.Zero && MinInterpolationDelay <= LongestMinDelay,
                nameof(MinInterpolationDelay), MinInterpolationDelay, "from 0 to 10 s");
            Require(
                !(MaxInterpolationDelay < MinInterpolationDelay), nameof(MaxInterpolationDelay), MaxInterpolationDelay, "at least MinInterpolationDelay");
            Require(Extrapolation >= TimeSpan.Zero
                && Extrapolation <= LongestExtrapolation, nameof(Extrapolation), Extrapolation, "from 0 to 1 s");
            var copy = (ClientConfig)MemberwiseClone();
            (copy.ConnectTimeout, copy.RequestTimeout) = (Finite(ConnectTimeout), Finite(RequestTimeout));
            return copy;
        }

        private static TimeSpan Finite(TimeSpan timeout) => timeout == Timeout.InfiniteTimeSpan ? TimeSpan.MaxValue : timeout;

        private static void Require(bool holds, string name, object? value, string wanted)
        {
            if (!holds)
            {
                throw new ArgumentOutOfRangeException(name, value, $"ClientConfig.{name} must be {wanted}.");
            }
        }
    }
}
