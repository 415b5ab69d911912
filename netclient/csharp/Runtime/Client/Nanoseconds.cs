#nullable enable
using System;

namespace Kagami
{
    /// <summary>The unit of the client's own times. A tick's length is whole in it, as on the server.</summary>
    internal static class Nanoseconds
    {
        public const long Microsecond = 1000;
        public const long Millisecond = 1000 * Microsecond;
        public const long Second = 1000 * Millisecond;

        /// <summary>A longer span counts as 50 years, so that sums do not overflow.</summary>
        public static long Of(TimeSpan span) => Math.Min(span.Ticks, 50 * 365 * TimeSpan.TicksPerDay) * 100;

        public static TimeSpan ToTimeSpan(long nanoseconds) => new TimeSpan(nanoseconds / 100);
    }
}
