#nullable enable
using System;
using System.Buffers.Binary;
using System.Security.Cryptography;

namespace Kagami.Transport
{
    /// <summary>
    /// A KCP connection after its handshake, with no socket, clock or lock. Its owner gives it datagrams
    /// with Take, and calls Service after those and when Due has come.
    /// </summary>
    internal sealed class KcpLink
    {
        private const double KeepAlive = 250, PingInterval = 1000, ResponseGap = 100;
        private const int ProofSize = 16;

        private readonly Limits limits;
        private readonly Inbox inbox;
        private readonly LossReports loss = new LossReports();
        private readonly KcpSender sender;
        private readonly KcpReceiver receiver;
        private readonly UnreliableChannel unreliable = new UnreliableChannel();
        private readonly SegmentWriter segments = new SegmentWriter();
        private readonly ByteQueue datagram = new ByteQueue();

        private DatagramSink? send; // null until Open
        private ulong nonce, token;
        private double epoch, closeBy = Millis.Never, responded = double.NegativeInfinity;
        private double heard, progressed, sent = double.NegativeInfinity; // ages: times since the epoch, which is the handshake

        public KcpLink(Limits limits, Inbox inbox)
        {
            this.limits = limits;
            this.inbox = inbox;
            sender = new KcpSender(loss);
            receiver = new KcpReceiver(loss);
        }

        /// <summary>Whether nothing more will be sent or received.</summary>
        public bool Ended { get; private set; }

        public int Queued => Ended ? 0 : sender.Stream.Count + unreliable.Outbox.Count;

        public double Due => epoch + Math.Min(sent + KeepAlive, Math.Min(sender.Due, receiver.Due));

        public double Silence(double now) => send == null ? 0 : now - epoch - heard;

        public LinkQuality Quality(double now) => new LinkQuality(
            Millis.ToTimeSpan(sender.RoundTrip.Smoothed), Millis.ToTimeSpan(sender.RoundTrip.Deviation), loss.Worse,
            Queued, Millis.ToTimeSpan(now - epoch - sender.Overdue), Millis.ToTimeSpan(Silence(now)));

        /// <summary>Sends the first data datagram, which completes the handshake.</summary>
        public void Open(ulong nonce, ulong token, DatagramSink send, double now)
        {
            (this.nonce, this.token, this.send, epoch) = (nonce, token, send, now);
            sender.Ping(0, 0);
            Flush(now);
        }

        public void Enqueue(FrameKind kind, ReadOnlySpan<byte> payload)
        {
            bool direct = kind == FrameKind.Unreliable && payload.Length <= UnreliableChannel.LargestPayload;
            Frames.Add(direct ? unreliable.Outbox : sender.Stream, kind, payload);
        }

        public void Flush(double now)
        {
            if (send != null && !Ended)
            {
                sender.Release(now - epoch);
                Transmit(now - epoch);
            }
        }

        /// <summary>Puts the close frame in the stream. The link ends when that is acknowledged, or overdue.</summary>
        public void Close(CloseError reason, double now)
        {
            if (inbox.End(reason))
            {
                Frames.Add(sender.Stream, FrameKind.Close, Frames.EncodeReason(reason));
                closeBy = now + limits.Close;
                Flush(now);
            }
        }

        /// <summary>Ends the link at once, telling the server why if it can.</summary>
        public void Abort(CloseError reason)
        {
            inbox.End(reason);
            Reset(Frames.EncodeReason(inbox.Reason!));
        }

        /// <summary>Forgets the round trip, which was that of another network.</summary>
        public void ForgetPath() => sender.RoundTrip.Forget();

        /// <summary>Does what is due: time-outs, acknowledgements, resends, repeats and keep-alives.</summary>
        public void Service(double now)
        {
            double age = now - epoch;
            progressed = sender.IsIdle ? age : progressed;
            CloseError? verdict = Ended ? null
                : inbox.Reason != null && (now >= closeBy || Queued == 0) ? inbox.Reason
                : send == null ? null
                : age - heard >= limits.Idle ? limits.Silent()
                : age - progressed >= limits.Stall ? limits.Stalled()
                : null;
            if (verdict != null)
            {
                Abort(verdict);
            }
            else if (send != null && !Ended && now >= Due)
            {
                Transmit(age);
            }
        }

        public void Take(ReadOnlySpan<byte> received, double now)
        {
            DatagramKind kind = Envelope.Open(received, token, out ReadOnlySpan<byte> body);
            try
            {
                switch (Ended ? DatagramKind.None : kind)
                {
                    case DatagramKind.Data:
                        TakeData(body, now);
                        break;
                    case DatagramKind.Reset:
                        inbox.End(Envelope.ReasonOfReset(body));
                        Ended = true;
                        break;
                    case DatagramKind.Challenge when body.Length == Envelope.CookieSize && now - responded >= ResponseGap:
                        responded = now;
                        Respond(body, now - epoch);
                        break;
                }
            }
            catch (LinkException fault)
            {
                Abort(fault.Error);
            }
        }

        private static LinkException Malformed(string what) => new LinkException(CloseReason.Protocol, what);

        private void TakeData(ReadOnlySpan<byte> body, double now)
        {
            heard = now - epoch;
            int tail = body.Length < 2 ? -1 : body.Length - 2 - BinaryPrimitives.ReadUInt16LittleEndian(body);
            if (tail is not (0 or > UnreliableChannel.SerialSize))
            {
                throw Malformed("a data datagram whose lengths do not add up");
            }
            ReadOnlySpan<byte> frames = tail > 0 ? unreliable.Unpack(body.Slice(body.Length - tail)) : default;
            for (int size; !frames.IsEmpty; frames = frames.Slice(size))
            {
                size = Frames.Cut(frames, out FrameKind kind, out ReadOnlySpan<byte> payload);
                Deliver(size > 0 && kind == FrameKind.Unreliable ? kind : throw Malformed("a malformed unreliable payload"), payload, now);
            }
            TakeSegments(body.Slice(2, body.Length - 2 - tail), heard);

            ByteQueue stream = receiver.Delivered;
            for (int size; !Ended && (size = Frames.Cut(stream.Span, out FrameKind kind, out ReadOnlySpan<byte> payload)) > 0; stream.Skip(size))
            {
                Deliver(kind, payload, now);
            }
        }

        private void TakeSegments(ReadOnlySpan<byte> bytes, double age)
        {
            if (bytes.IsEmpty)
            {
                return;
            }
            if (!Segment.AreValid(bytes))
            {
                throw Malformed("a malformed KCP segment");
            }
            loss.Take(new Segment(bytes).Report, age);
            long confirmed = sender.Confirmed;
            sender.Take(bytes, age);
            progressed = sender.Confirmed > confirmed ? age : progressed;
            for (; !bytes.IsEmpty; bytes = new Segment(bytes).Rest)
            {
                receiver.Take(new Segment(bytes), age);
            }
        }

        private void Deliver(FrameKind kind, ReadOnlySpan<byte> body, double now)
        {
            if (kind == FrameKind.Receipt)
            {
                throw Malformed("a receipt outside TLS");
            }
            if (kind == FrameKind.Close)
            {
                inbox.End(Frames.DecodeReason(body));
                Reset(default);
            }
            else if (inbox.Add(kind, body, now) is CloseError overflow)
            {
                Close(overflow, now);
            }
        }

        /// <summary>Proves our new address, and sends again what the server has dropped from there.</summary>
        private void Respond(ReadOnlySpan<byte> challenge, double age)
        {
            byte[] key = new byte[Envelope.IdSize];
            BinaryPrimitives.WriteUInt64LittleEndian(key, nonce);
            using var mac = new HMACSHA256(key);
            Envelope.Start(datagram, DatagramKind.Response, token);
            datagram.Add(challenge);
            datagram.Add(mac.ComputeHash(challenge.ToArray()).AsSpan(0, ProofSize));
            send!(datagram.Segment);
            sender.ResendAll(age);
            Transmit(age);
        }

        /// <summary>Sends a reset twice, since nothing will be left to repeat it.</summary>
        private void Reset(ReadOnlySpan<byte> reason)
        {
            if (send != null && !Ended)
            {
                Envelope.Start(datagram, DatagramKind.Reset, token);
                datagram.Add(reason);
                send(datagram.Segment);
                send(datagram.Segment);
            }
            Ended = true;
        }

        private void Transmit(double age)
        {
            // While the server is silent, its datagrams may be going to an address that we have lost.
            sender.Ping(age - heard > 1.25 * KeepAlive ? KeepAlive : PingInterval, age);
            while (true)
            {
                segments.Start(loss.Next, receiver.FirstMissing);
                receiver.Pack(segments, age);
                sender.Pack(segments, age);
                Envelope.Start(datagram, DatagramKind.Data, token);
                BinaryPrimitives.WriteUInt16LittleEndian(datagram.Extend(2), (ushort)segments.Written.Length);
                datagram.Add(segments.Written);
                bool hasFrames = unreliable.Pack(datagram);
                if (!segments.Written.IsEmpty)
                {
                    loss.NoteSent();
                }
                else if (!hasFrames && age - sent < KeepAlive)
                {
                    return;
                }
                send!(datagram.Segment);
                sent = age;
            }
        }
    }
}
