#nullable enable
using System;
using System.Buffers.Binary;

namespace Kagami.Transport
{
    /// <summary>Counts a stream's bytes each way, writes its receipts and pings, and judges the link by the server's.</summary>
    internal sealed class Receipts
    {
        private const long Ping = 0;
        private const double Interval = 250, PingInterval = 1000;

        // A server that does not ping sends receipts when it likes, at worst this far apart.
        private const double SlowInterval = 1750;
        private const double HealthyMargin = 50;

        private readonly bool pings;
        private readonly SendTimes sent = new SendTimes();
        private readonly RoundTrip roundTrip = new RoundTrip(gain: 0.25); // twice the usual, for one sample a second
        private long read, pingEnd;
        private double heard, progressed, lastReceipt, pingSent, nextPing;
        private double waited; // by the oldest byte that the last receipt left out
        private bool serverPings;

        /// <param name="pings">False where the layer below measures the link, and receipts only keep it alive.</param>
        /// <param name="now">When the greetings were exchanged.</param>
        public Receipts(bool pings, double now)
        {
            this.pings = pings;
            heard = progressed = lastReceipt = Due = now;
        }

        /// <summary>When the next receipt has to leave.</summary>
        public double Due { get; private set; }

        /// <summary>Adds a receipt and a ping to a batch that is about to be written, if they are due or nearly so.</summary>
        public void Complete(ByteQueue batch, bool closing, double now)
        {
            if (!closing && now >= Due - Interval / 4)
            {
                Due = now + (pings ? Interval : PingInterval);
                AddReceipt(batch, read);
                if (pings && now >= nextPing)
                {
                    nextPing = now + PingInterval;
                    AddReceipt(batch, Ping);
                    if (pingEnd == 0)
                    {
                        (pingEnd, pingSent) = (sent.Sent + batch.Count, now);
                    }
                }
            }
            sent.Add(batch.Count, now);
        }

        public void NoteRead(int count, double now) => (read, heard) = (read + count, now);

        /// <summary>On a slow link, the server's receipts can be stuck behind a long frame of its own.</summary>
        public void NoteUnfinishedFrame(double now) => progressed = now;

        public void Take(ReadOnlySpan<byte> body, double now)
        {
            long count = body.Length == Frames.ReceiptSize ? BinaryPrimitives.ReadInt64LittleEndian(body) : -1;
            if (count < 0 || count > sent.Sent)
            {
                throw new LinkException(CloseReason.Protocol, "a receipt that is malformed, or for more than was sent");
            }
            if (count == Ping && pings)
            {
                (serverPings, Due) = (true, now);
            }
            if (count < sent.Confirmed)
            {
                return;
            }
            if (serverPings && now - lastReceipt > 3 * Interval && roundTrip.Known)
            {
                pingEnd = 0; // it would measure the outage
            }
            if (count > sent.Confirmed)
            {
                sent.Confirm(count);
                progressed = now;
            }
            if (pingEnd > 0 && count >= pingEnd)
            {
                roundTrip.Add(now - pingSent, now);
                pingEnd = 0;
            }
            (lastReceipt, waited) = (now, now - sent.Oldest);
        }

        /// <summary>Receipts are themselves bytes to confirm, so a server that reads always has progress to report.</summary>
        public CloseError? Verdict(Limits limits, double now) =>
            now - heard >= limits.Idle ? limits.Silent() : now - progressed >= limits.Stall ? limits.Stalled() : null;

        public LinkQuality Quality(int unsent, double now)
        {
            // Between receipts, bytes may have arrived unreported: their wait counts once a receipt is overdue.
            double wait = Math.Max(waited, now - sent.Oldest - (serverPings ? Interval : SlowInterval));
            return new LinkQuality(
                Millis.ToTimeSpan(roundTrip.Smoothed), Millis.ToTimeSpan(roundTrip.Deviation), 0,
                unsent + (int)(sent.Sent - sent.Confirmed),
                Millis.ToTimeSpan(wait - 1.5 * roundTrip.Least - HealthyMargin), Millis.ToTimeSpan(now - heard));
        }

        private static void AddReceipt(ByteQueue batch, long count)
        {
            Span<byte> body = stackalloc byte[Frames.ReceiptSize];
            BinaryPrimitives.WriteInt64LittleEndian(body, count);
            Frames.Add(batch, FrameKind.Receipt, body);
        }
    }
}
