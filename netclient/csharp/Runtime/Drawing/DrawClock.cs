#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>Relates the server's ticks to local time, and says which moment to draw. Its doubles are in ticks.</summary>
    internal sealed class DrawClock
    {
        /// <summary>How long a guess takes to fade, once there are frames again.</summary>
        public const double BlendSeconds = 0.2;

        /// <summary>Drawing trails a frame's arrival by a tick, to have both ends of a step, and by a margin.</summary>
        private const double TrailTicks = 1 + JitterMeter.MarginTicks;

        /// <summary>How far the server's time may pass the latest frame: the server may have stalled.</summary>
        private const double MaxLeadSeconds = 1;

        // Drawing eases towards its target. It slows more sharply than it speeds up, since the alternative is to stop.
        private const double MinSpeed = 0.5, MaxSpeed = 1.25;
        private const double SlowDownTicks = 2;
        private const double SpeedUpSeconds = 0.25;

        /// <summary>How far behind its target drawing jumps, and does not speed up.</summary>
        private const double JumpSeconds = 0.25;

        /// <summary>In ticks a tick. It lets the buffer shrink slowly enough for drawing to keep up.</summary>
        private const double ShrinkRate = 0.15;

        private readonly double minDelay;
        private readonly double maxDelay;
        private readonly double extrapolation;
        private readonly JitterMeter jitter;

        /// <summary>The tick of the latest frame.</summary>
        private ulong sampled;

        /// <summary><see cref="First"/> has changed since the last advance.</summary>
        private bool skipped;
        private double buffer;

        public DrawClock(int rate, ulong tick, ClientConfig config)
        {
            (Rate, TickLength, Server) = (rate, Nanoseconds.Second / rate, tick);
            minDelay = Ticks(Nanoseconds.Of(config.MinInterpolationDelay));
            maxDelay = config.MaxInterpolationDelay is TimeSpan most ? Ticks(Nanoseconds.Of(most)) : double.PositiveInfinity;
            extrapolation = Ticks(Nanoseconds.Of(config.Extrapolation));
            jitter = new JitterMeter(rate, config.Smoothness);
        }

        public int Rate { get; }

        public long TickLength { get; }

        public long Rtt { get; set; }

        /// <summary>Whether a frame has arrived.</summary>
        public bool Started { get; private set; }

        /// <summary>When the first frame arrived.</summary>
        public long Origin { get; private set; }

        /// <summary>The tick since which no frame was left out, and at which a timeline last cut. Drawing jumps those before it.</summary>
        public ulong First { get; private set; }

        /// <summary>Local time, as of the last advance.</summary>
        public double Now { get; private set; }

        /// <summary>The estimate of the server's time.</summary>
        public double Server { get; private set; }

        public double Drawn { get; set; }

        /// <summary>The tick of the latest frame as of the last advance. To draw past it is to guess.</summary>
        public ulong Known { get; private set; }

        /// <summary>
        /// The spells of extrapolation that are still fading, oldest first: the tick each went on from, and the moment
        /// drawn by its end.
        /// </summary>
        public RefList<(ulong From, double Ended)> Guesses { get; } = new(16);

        /// <summary>The moment that is drawn.</summary>
        public double Moment => Math.Max(Drawn, First);

        public double Ticks(long nanoseconds) => (double)nanoseconds / TickLength;

        public TimeSpan Duration(double ticks) => new TimeSpan((long)Math.Min(ticks * TickLength / 100, long.MaxValue / 2));

        public void Sample(ulong tick, long arrived)
        {
            if (!Started)
            {
                (Started, Origin, Drawn, First, Known) = (true, arrived, tick - Math.Max(TrailTicks, minDelay), tick, tick);
            }
            else if (tick == sampled)
            {
                return; // the second frame of a resume, which has queued behind the first
            }
            else if (tick != sampled + 1)
            {
                Cut(tick);
            }
            double at = Math.Max(Ticks(arrived - Origin), jitter.Latest.At);
            sampled = tick;
            jitter.Add(at, at - tick, follows: tick != First);
        }

        /// <summary>Makes drawing jump to a tick, and show nothing earlier.</summary>
        public void Cut(ulong tick)
        {
            if (tick == First)
            {
                return;
            }

            (First, Known, skipped) = (tick, tick, true);
            Guesses.Clear();
        }

        public void Advance(long at, ulong latest)
        {
            if (!Started)
            {
                return;
            }

            double now = Math.Max(Now, Ticks(at - Origin)), elapsed = now - Now;
            double arriving = now - jitter.Base; // the tick whose frame would arrive now, if it met no delay
            double estimate = arriving + (Ticks(Rtt) / 2);
            Now = now;
            Server = Math.Max(Math.Max(Server, latest), Math.Min(estimate, latest + (MaxLeadSeconds * Rate)));
            buffer = Math.Max(jitter.Buffer, buffer - (ShrinkRate * elapsed));

            // The latest frame counts in full: after a stall of the server's, none will be more prompt.
            double freshest = now - jitter.Latest.Transit - TrailTicks;
            double target =
                Math.Min(Math.Max(arriving - TrailTicks - buffer, estimate - maxDelay), Math.Min(estimate - minDelay, freshest));
            double drawn = Approach(target, elapsed);
            if (Server - maxDelay <= freshest)
            {
                drawn = Math.Max(drawn, Server - maxDelay);
            }

            drawn = Math.Min(Math.Max(drawn, Earliest(latest)), Math.Min(latest + extrapolation, Server));
            if (latest > Known && Drawn > Known)
            {
                Guesses.Add((Known, Drawn));
            }

            (Drawn, Known, skipped) = (drawn, latest, false);

            int kept = 0;
            foreach ((ulong From, double Ended) guess in Guesses)
            {
                if (Weight(guess.Ended) > 0)
                {
                    Guesses[kept++] = guess;
                }
            }
            Guesses.Truncate(kept);
        }

        /// <summary>Returns a guess's share in what is drawn, which falls from 1 to 0.</summary>
        public double Weight(double ended) => 1 - ((Drawn - ended) / (BlendSeconds * Rate));

        /// <summary>Returns the moment before which drawing never lags, however rarely the clock advances.</summary>
        public double Earliest(ulong latest) => latest - TrailTicks - minDelay - ((JitterMeter.MaxBufferSeconds + JumpSeconds) * Rate);

        /// <summary>Returns the earliest tick that drawing may still read.</summary>
        public ulong Oldest(ulong latest)
        {
            double moment = Math.Max(Drawn, Earliest(latest));
            if (extrapolation > 0)
            {
                moment -= extrapolation + (BlendSeconds * Rate) + 1; // a fading guess goes on from the step before it began
            }

            return (ulong)Math.Max(moment, 0);
        }

        /// <summary>Returns the tick whose frame would arrive at a time, if it met no delay.</summary>
        public ulong Arriving(long at) => (ulong)Math.Max(0, Math.Round(Ticks(at - Origin) - jitter.Base, MidpointRounding.AwayFromZero));

        private double Approach(double target, double elapsed)
        {
            double behind = target - (Drawn + elapsed);

            // The backlog of an outage comes in bursts, and is jumped to its end.
            if (skipped || behind > JumpSeconds * Rate || (behind > 1 && jitter.InBacklog(Now)))
            {
                return Math.Max(target, Drawn);
            }

            double ease = behind < 0 ? SlowDownTicks : SpeedUpSeconds * Rate;
            return Drawn + (elapsed * Math.Clamp(1 + (behind / Math.Max(ease, elapsed)), MinSpeed, MaxSpeed));
        }
    }
}
