#nullable enable
using System;

namespace Kagami.Transport
{
    /// <summary>Cuts our stream into segments, and sends each until it is acknowledged. Times count from the handshake.</summary>
    internal sealed partial class KcpSender
    {
        private const int FlightWindow = 32 * Segment.BytesPerDatagram;
        private const double FirstTimeout = 400, LeastMargin = 100, ProbeInterval = 100;

        /// <summary>The longest wait for a datagram that another has overtaken.</summary>
        private const long MostReordering = 40;

        private readonly Outgoing[] kept = new Outgoing[Segment.Window];
        private readonly SendTimes times = new SendTimes();
        private readonly RepeatBudget repeats;
        private uint first, next; // the numbers of the kept segments
        private long cut; // how much of the stream is in segments
        private int flight, lost; // bytes and segments

        private double timer, waitingSince, resumed, sampled = double.NegativeInfinity;
        private int timeouts;
        private bool ping;

        private long newestSent = -1; // the latest copy that is known to have arrived
        private uint newestNumber;
        private double reordering;

        public KcpSender(LossReports loss) => repeats = new RepeatBudget(loss, RoundTrip);

        private enum State { InFlight, Lost, Arrived }

        public RoundTrip RoundTrip { get; } = new RoundTrip(gain: 0.125);

        /// <summary>The stream from the first unconfirmed byte on. The owner adds to it, and then calls Release.</summary>
        public ByteQueue Stream { get; } = new ByteQueue();

        public long Confirmed => times.Confirmed;

        /// <summary>When a healthy link would have confirmed the oldest byte, or Never.</summary>
        public double Overdue => times.Oldest + (!RoundTrip.Known ? FirstTimeout
            : Math.Min(RoundTrip.Smoothed, RoundTrip.Least + RepeatBudget.QueueDelay) + KcpReceiver.AckDelay + 10
                + Math.Min(4 * RoundTrip.Deviation, 2 * RepeatBudget.QueueDelay));

        /// <summary>When Pack next has something to send, if nothing is released or acknowledged first.</summary>
        public double Due
        {
            get
            {
                double due = flight > 0 ? timer : Millis.Never;
                for (uint number = FirstRepeatable; number != next; number++)
                {
                    ref Outgoing segment = ref At(number);
                    if (segment.Repeats > 0)
                    {
                        // One that would not fit beside the next tick's need not wait for it.
                        due = Math.Min(due, segment.Sent + (segment.Size > Segment.MostData / 2 ? RepeatBudget.Gap : RepeatBudget.Delay));
                    }
                }
                return flight < FlightWindow && (lost > 0 || (Uncut > 0 && Count < Segment.Window)) ? 0 : due;
            }
        }

        public bool IsIdle => times.Confirmed == times.Sent;

        private static ReadOnlySpan<byte> PingData => new byte[] { 0 };

        private uint Count => next - first;

        private int Uncut => (int)(times.Sent - cut);

        private uint FirstRepeatable => next - Math.Min(Count, RepeatBudget.Newest);

        private double Timeout => !RoundTrip.Known ? FirstTimeout
            : RoundTrip.Smoothed + Math.Max(LeastMargin, KcpReceiver.AckDelay + 4 * RoundTrip.Deviation);

        /// <summary>Lets Pack send all that is in the stream.</summary>
        public void Release(double now) => times.Add(Stream.Count - (int)(times.Sent - times.Confirmed), now);

        /// <summary>Makes an idle sender ask for an acknowledgement, if it has had none or asked for none in the interval.</summary>
        public void Ping(double interval, double now)
        {
            if (IsIdle && now - sampled >= interval)
            {
                (ping, sampled) = (true, now);
            }
        }

        /// <summary>Takes all that is in flight for lost, as after a change of address.</summary>
        public void ResendAll(double now)
        {
            for (uint number = first; number != next; number++)
            {
                GiveUp(ref At(number));
            }
            resumed = (long)now;
        }

        /// <summary>Reads what one datagram's valid segments acknowledge. A number that was never sent counts for nothing.</summary>
        public void Take(ReadOnlySpan<byte> segments, double now)
        {
            uint before = first, echo = 0;
            uint? echoed = null;
            for (; !segments.IsEmpty; segments = new Segment(segments).Rest)
            {
                var segment = new Segment(segments);
                for (uint number = first; segment.FirstMissing - first <= Count && number != segment.FirstMissing; number++)
                {
                    Acknowledge(ref At(number));
                }
                if (segment.Command == KcpCommand.Acknowledge)
                {
                    (echo, echoed) = (segment.Stamp, segment.Number);
                    if (segment.Number - first < Count)
                    {
                        Acknowledge(ref At(segment.Number));
                    }
                }
                ForgetArrived();
            }
            if (echoed == null && first == before)
            {
                return;
            }
            if (timeouts > 0 && now - waitingSince >= Math.Max(LossReports.Outage, 2 * Timeout))
            {
                resumed = (long)now;
            }
            if (echoed != null)
            {
                TakeEcho(echo, echoed.Value, now);
            }
            Expect(now);
        }

        private static uint StampOf(double now) => (uint)((long)now & Segment.ClockMask);

        private ref Outgoing At(uint number) => ref kept[number % Segment.Window];

        private void Expect(double now) => (waitingSince, timeouts, timer) = (now, 0, now + Timeout);

        private void Acknowledge(ref Outgoing segment)
        {
            flight -= segment.State == State.InFlight ? segment.Cost : 0;
            lost -= segment.State == State.Lost ? 1 : 0;
            (segment.State, segment.Repeats) = (State.Arrived, 0);
        }

        private void GiveUp(ref Outgoing segment)
        {
            if (segment.State == State.InFlight)
            {
                (segment.State, segment.Repeats) = (State.Lost, 0);
                flight -= segment.Cost;
                lost++;
            }
        }

        private void ForgetArrived()
        {
            for (; first != next && At(first).State == State.Arrived; first++)
            {
                Stream.Skip(At(first).Size);
                times.Confirm(times.Confirmed + At(first).Size);
            }
        }

        /// <summary>Measures the round trip, and takes a segment for lost when a copy that left after all of its own has arrived.</summary>
        private void TakeEcho(uint echo, uint echoed, double now)
        {
            long sent = (long)now - ((StampOf(now) - echo) & Segment.ClockMask);
            if (sent < 0)
            {
                return;
            }
            if (sent >= resumed || !RoundTrip.Known)
            {
                RoundTrip.Add(Math.Max(0, now - sent - (echo >> Segment.ClockBits)), now);
                sampled = now;
            }
            if (sent < newestSent)
            {
                reordering = Math.Min(Math.Max(reordering, 1.25 * (newestSent - sent)), MostReordering);
            }
            else
            {
                (newestSent, newestNumber, reordering) = (sent, echoed, reordering * 255 / 256);
            }
            for (uint number = first; number != next; number++)
            {
                long expected = At(number).Sent + (long)reordering;
                if (expected < newestSent || (expected == newestSent && (int)(number - newestNumber) < 0))
                {
                    GiveUp(ref At(number));
                }
            }
        }

        private struct Outgoing
        {
            public long Offset;
            public int Size;
            public long Sent; // the latest copy, in whole milliseconds like its stamp
            public State State;
            public int Repeats; // still to send
            public bool Repeated;

            public readonly int Cost => Size + Segment.HeaderSize;
        }
    }
}
