#nullable enable
using System;
using static System.FormattableString;

namespace Kagami.Transport
{
    /// <summary>A checked copy of a dialer's limits, with times in milliseconds.</summary>
    internal sealed class Limits
    {
        private const int MostReceiveQueueBytes = 256 << 20;

        public Limits(TransportOptions? options = null)
        {
            options ??= new TransportOptions();
            Dial = Positive(options.DialTimeout, nameof(options.DialTimeout));
            Idle = Positive(options.IdleTimeout, nameof(options.IdleTimeout));
            Stall = Positive(options.StallTimeout, nameof(options.StallTimeout));
            Close = Positive(options.CloseTimeout, nameof(options.CloseTimeout));
            ReceiveQueueBytes = options.ReceiveQueueBytes is > 0 and <= MostReceiveQueueBytes
                ? options.ReceiveQueueBytes
                : throw new ArgumentOutOfRangeException(nameof(options), "ReceiveQueueBytes must be from 1 to 256 MiB");
        }

        public double Dial { get; }
        public double Idle { get; }
        public double Stall { get; }
        public double Close { get; }
        public int ReceiveQueueBytes { get; private set; }

        public Limits WithDefaultQueue()
        {
            var copy = (Limits)MemberwiseClone();
            copy.ReceiveQueueBytes = new TransportOptions().ReceiveQueueBytes;
            return copy;
        }

        public CloseError Unanswered(Address server) => new CloseError(CloseReason.Timeout, Invariant($"no answer from {server.HostAndPort} in {Dial / 1000} s"));

        public CloseError Silent() => new CloseError(CloseReason.Timeout, Invariant($"nothing heard for {Idle / 1000} s"));

        public CloseError Stalled() => new CloseError(CloseReason.TooSlow, Invariant($"nothing acknowledged for {Stall / 1000} s"));

        private static double Positive(TimeSpan time, string name) =>
            time > TimeSpan.Zero ? time.TotalMilliseconds : throw new ArgumentOutOfRangeException(name, $"{name} must be over zero");
    }
}
