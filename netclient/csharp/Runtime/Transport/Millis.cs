#nullable enable
using System;
using System.Diagnostics;

namespace Kagami.Transport
{
    /// <summary>The transports' clock. All their times are milliseconds.</summary>
    internal static class Millis
    {
        public const double Never = double.PositiveInfinity;
        private static readonly Stopwatch Watch = Stopwatch.StartNew();

        public static double Now => Watch.Elapsed.TotalMilliseconds;

        /// <summary>Unlike TimeSpan.FromMilliseconds on Mono, it keeps fractions. A negative time becomes zero.</summary>
        public static TimeSpan ToTimeSpan(double millis) => new TimeSpan((long)(Math.Max(0, millis) * TimeSpan.TicksPerMillisecond));
    }
}
