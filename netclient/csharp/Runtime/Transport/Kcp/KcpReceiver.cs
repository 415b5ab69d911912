#nullable enable
using System;
using System.Collections.Generic;

namespace Kagami.Transport
{
    /// <summary>Puts the server's segments in order, and acknowledges them.</summary>
    internal sealed class KcpReceiver
    {
        /// <summary>How long an acknowledgement waits for a datagram to ride on.</summary>
        public const double AckDelay = 60;
        private const int AckBurst = 16;

        // Segments past a gap, each in the slot of its number. The room is taken at once, so that a loss allocates nothing.
        private readonly byte[] early = new byte[Segment.Window * Segment.MostData];
        private readonly int[] earlySizes = new int[Segment.Window];

        // Those are acknowledged one by one, and twice, since a lost acknowledgement would have them resent.
        private readonly List<Arrival> selective = new List<Arrival>(2 * Segment.Window);
        private int toldOnce;

        private readonly LossReports loss;
        private Arrival? latest;
        private uint afterHighest;
        private int unacknowledged;
        private bool windowAsked;

        public KcpReceiver(LossReports loss) => this.loss = loss;

        /// <summary>The stream so far, for the owner to consume.</summary>
        public ByteQueue Delivered { get; } = new ByteQueue();

        public uint FirstMissing { get; private set; }

        /// <summary>When an acknowledgement has to leave, if need be alone.</summary>
        public double Due { get; private set; } = Millis.Never;

        public void Take(Segment segment, double now)
        {
            if (segment.Command == KcpCommand.AskWindow)
            {
                (windowAsked, Due) = (true, now);
            }
            int ahead = (int)(segment.Number - FirstMissing);
            if (segment.Command != KcpCommand.Data || ahead >= Segment.Window)
            {
                return;
            }
            latest = new Arrival(segment.Number, segment.Stamp, now);
            Due = Math.Min(Due, now + AckDelay);
            if (ahead > 0 && selective.Count < selective.Capacity)
            {
                selective.Add(latest.Value);
            }
            if (ahead >= 0 && earlySizes[SlotOf(segment.Number)] == 0)
            {
                TakeNew(segment, now);
            }
        }

        /// <summary>Adds what is owed to an empty datagram, with the latest arrival's acknowledgement last.</summary>
        public void Pack(SegmentWriter datagram, double now)
        {
            Due = Millis.Never;
            if (windowAsked)
            {
                datagram.Add(KcpCommand.TellWindow, 0, 0);
                windowAsked = false;
            }
            if (latest is not Arrival last)
            {
                return;
            }
            int kept = 0;
            for (int i = 0; i < selective.Count; i++)
            {
                Arrival arrival = selective[i];
                if ((int)(arrival.Number - FirstMissing) < 0)
                {
                    continue;
                }
                if (arrival.Number != last.Number && datagram.Room >= Segment.HeaderSize)
                {
                    Acknowledge(datagram, arrival, now);
                }
                if (i >= toldOnce)
                {
                    selective[kept++] = arrival;
                }
            }
            selective.RemoveRange(kept, selective.Count - kept);
            Acknowledge(datagram, last, now);
            (toldOnce, latest, unacknowledged) = (kept, null, 0);
        }

        private static int SlotOf(uint number) => (int)(number % Segment.Window);

        private void TakeNew(Segment segment, double now)
        {
            int skipped = (int)(segment.Number - afterHighest);
            if (++unacknowledged >= AckBurst || skipped != 0)
            {
                Due = now; // a gap has opened or closed, or a large transfer has to keep moving
            }
            if (skipped >= 0)
            {
                afterHighest = segment.Number + 1;
                if (!loss.ServerReports)
                {
                    loss.CountArrival(skipped);
                }
            }
            int slot = SlotOf(segment.Number);
            if (segment.Number != FirstMissing)
            {
                segment.Data.CopyTo(early.AsSpan(slot * Segment.MostData));
                earlySizes[slot] = segment.Data.Length;
                return;
            }
            Delivered.Add(segment.Data);
            while (earlySizes[slot = SlotOf(++FirstMissing)] > 0)
            {
                Delivered.Add(early.AsSpan(slot * Segment.MostData, earlySizes[slot]));
                earlySizes[slot] = 0;
            }
        }

        private void Acknowledge(SegmentWriter datagram, Arrival arrival, double now)
        {
            uint held = (uint)Math.Min(now - arrival.Time, byte.MaxValue);
            uint echo = loss.ServerReports ? (arrival.Stamp & Segment.ClockMask) | (held << Segment.ClockBits) : arrival.Stamp;
            datagram.Add(KcpCommand.Acknowledge, echo, arrival.Number);
        }

        private readonly struct Arrival
        {
            public Arrival(uint number, uint stamp, double time) => (Number, Stamp, Time) = (number, stamp, time);

            public uint Number { get; }
            public uint Stamp { get; }
            public double Time { get; }
        }
    }
}
