#nullable enable
using System;

namespace Kagami.Transport
{
    // Chooses what goes in each datagram.
    internal sealed partial class KcpSender
    {
        /// <summary>Adds what may be sent: a probe, resends, repeats and new data, in that order.</summary>
        public void Pack(SegmentWriter datagram, double now)
        {
            if (PackProbe(datagram, now) && PackResends(datagram, now) && PackRepeats(datagram, now))
            {
                PackNew(datagram, now);
            }
        }

        // Each of these returns false if something has to wait for the next datagram.

        /// <summary>A time-out resends the oldest segment once, and then pings: the answer shows what is lost.</summary>
        private bool PackProbe(SegmentWriter datagram, double now)
        {
            if (flight > 0 && now >= timer)
            {
                uint oldest = first;
                while (At(oldest).State != State.InFlight)
                {
                    oldest++;
                }
                if (timeouts > 0)
                {
                    ping = true;
                }
                else if (At(oldest).Size > datagram.Room)
                {
                    return false;
                }
                else
                {
                    Emit(datagram, oldest, now);
                }
                (timeouts, timer) = (timeouts + 1, now + ProbeInterval);
            }
            if (ping && datagram.Room > 0)
            {
                datagram.Add(KcpCommand.Data, StampOf(now), first - 1, PingData);
                ping = false;
            }
            return !ping;
        }

        private bool PackResends(SegmentWriter datagram, double now)
        {
            for (uint number = first; lost > 0; number++)
            {
                if (At(number).State == State.Lost)
                {
                    if (At(number).Size > datagram.Room || flight >= FlightWindow)
                    {
                        return false;
                    }
                    lost--;
                    Launch(datagram, number, now);
                }
            }
            return true;
        }

        private bool PackRepeats(SegmentWriter datagram, double now)
        {
            for (uint number = FirstRepeatable; number != next; number++)
            {
                ref Outgoing segment = ref At(number);
                if (segment.Repeats == 0 || now - segment.Sent < RepeatBudget.Gap)
                {
                    continue;
                }
                if (segment.Size > datagram.Room)
                {
                    return false;
                }
                if (repeats.TrySpend(segment.Size, first: !segment.Repeated))
                {
                    (segment.Repeats, segment.Repeated) = (segment.Repeats - 1, true);
                    Emit(datagram, number, now);
                }
                else
                {
                    segment.Repeats = 0;
                }
            }
            return true;
        }

        private void PackNew(SegmentWriter datagram, double now)
        {
            // A segment is not split to fill a datagram, which would add to its chance of loss.
            int size = Math.Min(Uncut, Segment.MostData);
            if (size > 0 && size <= datagram.Room && Count < Segment.Window && flight < FlightWindow)
            {
                At(next) = new Outgoing { Offset = cut, Size = size };
                cut += size;
                Launch(datagram, next++, now);
            }
        }

        private void Launch(SegmentWriter datagram, uint number, double now)
        {
            if (flight == 0)
            {
                Expect(now);
            }
            ref Outgoing segment = ref At(number);
            (segment.State, segment.Repeated) = (State.InFlight, false);
            segment.Repeats = repeats.Plan(segment.Size, Uncut, now);
            flight += segment.Cost;
            Emit(datagram, number, now);
        }

        private void Emit(SegmentWriter datagram, uint number, double now)
        {
            ref Outgoing segment = ref At(number);
            segment.Sent = (long)now;
            datagram.Add(KcpCommand.Data, StampOf(now), number, Stream.Span.Slice((int)(segment.Offset - times.Confirmed), segment.Size));
        }
    }
}
