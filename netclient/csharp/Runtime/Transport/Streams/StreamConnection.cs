#nullable enable
using System;
using System.IO;
using System.Text;
using System.Threading;

namespace Kagami.Transport
{
    /// <summary>
    /// A connection over a reliable byte stream: TCP, a WebSocket, or TLS on KCP. One thread connects and
    /// then reads, one writes, and one keeps the time-outs, since either of the others may be blocked.
    /// </summary>
    internal sealed class StreamConnection : Connection
    {
        private const int ReadSize = 16 << 10, WriteSize = 32 << 10;
        private const int WatchInterval = 100, GoodbyeWait = 50;

        private readonly Target target;
        private readonly IConnection? below;
        private ByteQueue outbox = new ByteQueue();
        private Receipts? receipts; // set once the greetings are exchanged
        private int unwritten;
        private double closeBy = Millis.Never;
        private bool flushed, closing, goodbyeWritten, ended;

        /// <param name="target">The server.</param>
        /// <param name="below">The connection under the stream, if that measures the link.</param>
        /// <param name="open">Blocks until it has the stream. Cancelling its token must break off any read or write.</param>
        public StreamConnection(Target target, IConnection? below, Func<CancellationToken, Stream> open) : base(target.Limits)
        {
            this.target = target;
            this.below = below;
            var hangUp = new CancellationTokenSource();
            Background.Start("reader", () => Serve(open(hangUp.Token)), End);
            Background.Start("timer", () => Watch(hangUp), End);
        }

        public override int Queued
        {
            get
            {
                lock (Gate)
                {
                    return ended ? 0 : outbox.Count + unwritten;
                }
            }
        }

        public override LinkQuality Quality
        {
            get
            {
                if (below?.Quality is LinkQuality q)
                {
                    return new LinkQuality(q.Rtt, q.Jitter, q.Loss, q.BacklogBytes + Queued, q.Backlog, q.Silence);
                }
                lock (Gate)
                {
                    return receipts?.Quality(outbox.Count, Millis.Now) ?? new LinkQuality(default, default, 0, outbox.Count, default, default);
                }
            }
        }

        public override void Flush()
        {
            lock (Gate)
            {
                if (outbox.Count > 0)
                {
                    flushed = true;
                    Monitor.PulseAll(Gate);
                }
            }
        }

        public override void Close(CloseError reason)
        {
            lock (Gate)
            {
                Inbox.Discard();
                // Only leaving on purpose may be followed by an exit. At a resume or a transfer, a wait would be a hitch.
                bool leaving = SayGoodbye(reason) && receipts != null && reason.Reason == CloseReason.Closed;
                double until = leaving ? Millis.Now + GoodbyeWait : 0;
                while (!goodbyeWritten && !ended && Millis.Now < until)
                {
                    WaitUntil(until);
                }
            }
        }

        protected override void Enqueue(FrameKind kind, ReadOnlySpan<byte> payload) => Frames.Add(outbox, kind, payload);

        private static void Greet(Stream stream)
        {
            byte[] greeting = Frames.Greeting.ToArray();
            stream.Write(greeting, 0, greeting.Length);
            for (int at = 0; at < greeting.Length;)
            {
                int read = stream.Read(greeting, at, greeting.Length - at);
                at += read > 0 ? read : throw new LinkException(CloseReason.Network, "no greeting from the server, which may be full or want other TLS settings");
            }
            if (!greeting.AsSpan(0, 4).SequenceEqual(Frames.Greeting.Slice(0, 4)))
            {
                throw new LinkException(CloseReason.Protocol, $"the server is not Kagami, or wants TLS: it began with {Json.Quote(Encoding.ASCII.GetString(greeting))}");
            }
            if (greeting[4] != Frames.Greeting[4])
            {
                throw new LinkException(CloseReason.Version, $"the server has transport version {greeting[4]}, and this is {Frames.Greeting[4]}");
            }
        }

        private void WaitUntil(double time) => Monitor.Wait(Gate, (int)Math.Ceiling(Math.Max(0, time - Millis.Now)));

        /// <summary>
        /// Queues the close frame. The connection then lasts until the server hangs up, since closing
        /// a socket that has unread input resets it, which can lose the frame.
        /// </summary>
        private bool SayGoodbye(CloseError reason)
        {
            if (!Inbox.End(reason))
            {
                return false;
            }
            Frames.Add(outbox, FrameKind.Close, Frames.EncodeReason(reason));
            (closing, flushed, closeBy) = (true, true, Millis.Now + target.Limits.Close);
            Monitor.PulseAll(Gate);
            return true;
        }

        private void End(CloseError reason)
        {
            lock (Gate)
            {
                Inbox.End(reason);
                ended = true;
                Monitor.PulseAll(Gate);
            }
        }

        private void Watch(CancellationTokenSource hangUp)
        {
            double dialBy = Millis.Now + target.Limits.Dial;
            lock (Gate)
            {
                for (double now = Millis.Now; !ended && now < closeBy; now = Millis.Now)
                {
                    CloseError? verdict = receipts != null ? receipts.Verdict(target.Limits, now)
                        : now >= dialBy ? target.Limits.Unanswered(target.Address)
                        : null;
                    if (verdict?.Reason == CloseReason.Timeout)
                    {
                        End(verdict);
                        break;
                    }
                    if (verdict != null)
                    {
                        SayGoodbye(verdict);
                    }
                    Monitor.Wait(Gate, WatchInterval);
                }
                End(Inbox.Reason!);
            }
            hangUp.Cancel();
        }

        private void Serve(Stream opened)
        {
            using Stream stream = opened;
            Greet(stream);
            var counts = new Receipts(pings: below == null, Millis.Now);
            lock (Gate)
            {
                receipts = counts;
            }
            // After a failed write the reader decides, since it may yet find the server's reason.
            Background.Start("writer", () => Write(stream, counts), _ => { });

            byte[] buffer = new byte[ReadSize];
            var input = new ByteQueue();
            for (int count; (count = stream.Read(buffer, 0, buffer.Length)) > 0;)
            {
                lock (Gate)
                {
                    if (!closing)
                    {
                        input.Add(buffer.AsSpan(0, count));
                    }
                    double now = Millis.Now;
                    counts.NoteRead(count, now);
                    TakeFrames(input, counts, now);
                    if (ended)
                    {
                        return;
                    }
                }
            }
            End(new CloseError(CloseReason.Network, "the link ended with no goodbye"));
        }

        private void TakeFrames(ByteQueue input, Receipts counts, double now)
        {
            try
            {
                for (int size; !ended && (size = Frames.Cut(input.Span, out FrameKind kind, out ReadOnlySpan<byte> body)) > 0; input.Skip(size))
                {
                    if (kind == FrameKind.Close)
                    {
                        End(Frames.DecodeReason(body));
                    }
                    else if (kind == FrameKind.Receipt)
                    {
                        counts.Take(body, now);
                    }
                    else if (Inbox.Add(kind, body, now) is CloseError overflow)
                    {
                        SayGoodbye(overflow);
                    }
                }
            }
            catch (LinkException fault)
            {
                input.Clear();
                SayGoodbye(fault.Error);
            }
            if (input.Count > 0)
            {
                counts.NoteUnfinishedFrame(now);
            }
            if (counts.Due <= now)
            {
                Monitor.PulseAll(Gate);
            }
        }

        private void Write(Stream stream, Receipts counts)
        {
            var batch = new ByteQueue();
            for (bool last = false; !last;)
            {
                lock (Gate)
                {
                    while (!flushed && !ended && Millis.Now < counts.Due)
                    {
                        WaitUntil(counts.Due);
                    }
                    if (ended)
                    {
                        return;
                    }
                    (batch, outbox, flushed, last) = (outbox, batch, false, closing);
                    counts.Complete(batch, last, Millis.Now);
                    unwritten = batch.Count;
                }
                while (batch.Count > 0)
                {
                    int size = Math.Min(batch.Count, WriteSize);
                    stream.Write(batch.Segment.Array, batch.Segment.Offset, size);
                    batch.Skip(size);
                    lock (Gate)
                    {
                        unwritten = batch.Count;
                    }
                }
            }
            lock (Gate)
            {
                goodbyeWritten = true;
                Monitor.PulseAll(Gate);
            }
        }
    }
}
