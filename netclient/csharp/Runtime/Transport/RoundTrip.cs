#nullable enable
using System;

namespace Kagami.Transport
{
    /// <summary>Smooths round trips as RFC 6298 does, and keeps the least of the last 15 to 30 s.</summary>
    internal sealed class RoundTrip
    {
        private const double Period = 15_000;

        // The least does not rise past this, or a queue that never drains would pass for distance.
        private const double MostRise = 500;

        private readonly double gain;
        private double leastEver, leastBefore, leastNow, periodEnd;

        public RoundTrip(double gain) => this.gain = gain;

        public bool Known { get; private set; }
        public double Smoothed { get; private set; }
        public double Deviation { get; private set; }

        public double Least => Math.Min(Math.Min(leastBefore, leastNow), Math.Max(leastEver, MostRise));

        public void Add(double sample, double now)
        {
            if (!Known)
            {
                Known = true;
                Smoothed = leastEver = leastNow = sample;
            }
            if (now >= periodEnd)
            {
                (leastBefore, leastNow, periodEnd) = (leastNow, sample, now + Period);
            }
            leastEver = Math.Min(leastEver, sample);
            leastNow = Math.Min(leastNow, sample);
            Deviation += (Math.Abs(sample - Smoothed) - Deviation) / 4;
            Smoothed += (sample - Smoothed) * gain;
        }

        /// <summary>Starts again, for a path through another network.</summary>
        public void Forget() => (Known, Deviation, periodEnd) = (false, 0, 0);
    }
}
