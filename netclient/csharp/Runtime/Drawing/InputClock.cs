#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>
    /// Says when a client makes its inputs: one a tick, a little sooner or later so that they reach the server just in
    /// time. Its times are in ticks. The server's slack answers a change of speed only a round trip later, so each
    /// sample has taken off it the lead that its input was made with, which leaves a measure of the link alone.
    /// </summary>
    internal sealed class InputClock
    {
        private const double MinSpeed = 0.5, MaxSpeed = 1.25;
        private const double EaseSeconds = 0.5;
        private const int MemorySeconds = 2;
        private const int MaxSamples = 128;

        /// <summary>How many seconds of inputs may await the server.</summary>
        private const int MaxAheadSeconds = 2;

        /// <summary>The share of inputs that may be late.</summary>
        private const double LateShare = 1.0 / 30;

        private readonly int rate;

        /// <summary>The lead of the last input consumed, and of each one since.</summary>
        private readonly RefList<double> leads;
        private readonly RefList<double> samples = new(MaxSamples);
        private readonly RefList<double> sorted = new(MaxSamples);

        /// <summary>What steering has gained on local time.</summary>
        private double lead;
        private double target;

        /// <summary>How many more inputs must be consumed before slack says anything of the link.</summary>
        private int unsure;

        /// <summary>How many inputs the server needs for its next tick.</summary>
        private int owed;

        /// <summary>The server has not waited, so a long pause needs no inputs.</summary>
        private bool jump;

        public InputClock(int rate)
        {
            this.rate = rate;
            leads = new RefList<double>((MaxAheadSeconds * rate) + 1);
            leads.Add(0);
        }

        /// <summary>How much of the latest input's tick has passed, from 0 to 1.</summary>
        public double Fraction { get; private set; }

        private int Pending => leads.Count - 1;

        /// <summary>Makes an input due at once, after a time with nothing to predict.</summary>
        public void Start()
        {
            Fraction = 1;
            Forget();
        }

        public void Acknowledge(InputAck ack)
        {
            if (ack.Consumed > Pending)
            {
                throw Faults.Malformed($"the server has consumed {ack.Consumed} inputs, of {Pending}");
            }

            leads.RemoveFirst(ack.Consumed);
            (unsure, owed) = (Math.Max(0, unsure - ack.Consumed), 1 - Math.Min(ack.Slack, 0));
            if (ack.Disturbed)
            {
                jump = true;
                Forget();
            }
            if (unsure == 0)
            {
                Aim(ack.Slack - leads[Math.Clamp(ack.Slack, 0, Pending)]);
            }
        }

        /// <summary>
        /// Lets local time pass, and returns how many inputs to make now. That is never fewer than the server needs
        /// for its next tick, so a client whose time stands still keeps step with it.
        /// </summary>
        public int Advance(double elapsed)
        {
            if (jump)
            {
                (jump, elapsed) = (false, Math.Min(elapsed, 1));
            }

            double speed = 1 + ((target - lead) / Math.Max(EaseSeconds * rate, Math.Max(elapsed, 2)));
            double gain = Math.Max(elapsed * (Math.Clamp(speed, MinSpeed, MaxSpeed) - 1), owed - Pending - (Fraction + elapsed));
            Fraction += elapsed + gain;
            int inputs = (MaxAheadSeconds * rate) - Pending;
            if (Fraction >= inputs + 1)
            {
                Fraction = 1;
            }
            else
            {
                inputs = Math.Min(inputs, (int)(Fraction + 1e-9)); // whole ticks must not be lost to rounding
                (Fraction, lead) = (Math.Max(0, Fraction - inputs), lead + gain);
            }
            for (int i = 0; i < inputs; i++)
            {
                leads.Add(lead);
            }

            return inputs;
        }

        private void Forget()
        {
            samples.Clear();
            (target, unsure) = (lead, Pending + 1);
        }

        /// <summary>Finds the least lead that has few inputs late, and none too early.</summary>
        private void Aim(double sample)
        {
            if (samples.Count == Math.Min(MemorySeconds * rate, MaxSamples))
            {
                samples.RemoveFirst(1);
            }

            samples.Add(sample);
            sorted.Clear();
            foreach (double each in samples)
            {
                sorted.Add(each);
            }

            sorted.Sort((a, b) => a.CompareTo(b));
            int standing = Math.Max(1, rate / 10); // the inputs that the server lets wait
            target = Math.Min(-sorted[(int)(LateShare * sorted.Count)], standing - sorted.Last);
        }
    }
}
