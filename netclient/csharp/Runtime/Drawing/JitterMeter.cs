#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>
    /// Learns from the arrival of frames how long to wait for them. Its times are in ticks. A frame's transit is the
    /// local time of its arrival less the server's time: its trip, plus the unknown difference between the two clocks.
    /// </summary>
    internal sealed class JitterMeter
    {
        /// <summary>The lateness that is too small to count as a stall, and is allowed for anyway.</summary>
        public const double MarginTicks = 0.25;
        public const double MaxBufferSeconds = 0.5;

        /// <summary>How many periods of about a second it remembers.</summary>
        private const int Periods = 10;

        private readonly double second;

        /// <summary>How many of the worst periods the buffer does not cover.</summary>
        private readonly int ignored;

        /// <summary>
        /// The frames of the last second that no later one has bettered, oldest first. It looks no further back,
        /// since a server that stalls stays late for good.
        /// </summary>
        private readonly RefList<(double At, double Transit)> prompt;

        /// <summary>The greatest lateness in each period, oldest first.</summary>
        private readonly RefList<double> peaks = new(Periods);
        private readonly RefList<double> sorted = new(Periods);
        private double backlogEnd;
        private double periodEnd;

        /// <summary>This period has had a frame that the buffer did not cover.</summary>
        private bool stalled;

        public JitterMeter(int rate, double smoothness)
        {
            second = rate;
            ignored = (int)Math.Round((1 - smoothness) * Periods, MidpointRounding.AwayFromZero);
            prompt = new RefList<(double At, double Transit)>(2 * rate);
        }

        /// <summary>The transit of a frame that meets no delay.</summary>
        public double Base => prompt[0].Transit;

        /// <summary>The lateness that is worth waiting for.</summary>
        public double Buffer { get; private set; }

        public (double At, double Transit) Latest { get; private set; }

        /// <summary>Returns whether the frames that an outage held up may still be coming at a time.</summary>
        public bool InBacklog(double at) => at < backlogEnd;

        /// <summary>Notes a frame. One that does not follow on from the last says nothing about jitter.</summary>
        public void Add(double at, double transit, bool follows)
        {
            // Nor does the backlog of an outage, which lasts as long as the base keeps falling.
            if (follows && (transit > Latest.Transit + second || (InBacklog(at) && transit < Base - MarginTicks)))
            {
                backlogEnd = at + second;
            }

            int kept = 0;
            foreach ((double At, double Transit) earlier in prompt)
            {
                if (earlier.At >= at - second && earlier.Transit < transit)
                {
                    prompt[kept++] = earlier;
                }
            }
            prompt.Truncate(kept);
            prompt.Add(Latest = (at, transit));
            if (follows && !InBacklog(at))
            {
                Learn(at, transit - Base);
            }
        }

        private void Learn(double at, double lateness)
        {
            if (at >= periodEnd)
            {
                if (peaks.Count == Periods)
                {
                    peaks.RemoveFirst(1);
                }

                peaks.Add(0);
                (periodEnd, stalled) = (at + second, false);
            }

            // One period takes in all the frames that a stall has held up, so that it counts once.
            if (lateness > Buffer + MarginTicks && !stalled)
            {
                (periodEnd, stalled) = (at + second, true);
            }

            peaks.Last = Math.Max(peaks.Last, lateness);
            sorted.Clear();
            foreach (double peak in peaks)
            {
                sorted.Add(peak);
            }

            sorted.Sort((a, b) => a.CompareTo(b));
            Buffer = Math.Min(sorted[Math.Max(sorted.Count - 1 - ignored, 0)], MaxBufferSeconds * second);
        }
    }
}
