#nullable enable
using System;
using System.Buffers.Binary;

namespace Kagami.Transport
{
    /// <summary>The exchange of hello, cookie and welcome with one address. It has no socket or clock.</summary>
    internal sealed class KcpHandshake
    {
        private const double HelloInterval = 300;

        private readonly ByteQueue hello = new ByteQueue();
        private readonly ulong nonce;
        private readonly DatagramSink send;
        private double nextHello;

        public KcpHandshake(ulong nonce, bool tls, DatagramSink send)
        {
            this.nonce = nonce;
            this.send = send;
            Envelope.Start(hello, DatagramKind.Hello, nonce);
            hello.Add(Frames.Greeting);
            hello.Extend(1)[0] = (byte)(tls ? 1 : 0);
            hello.Extend(Envelope.CookieSize).Clear();
        }

        public bool Answered { get; private set; }

        /// <summary>Set by the welcome.</summary>
        public ulong? Token { get; private set; }

        public void Service(double now)
        {
            if (now >= nextHello)
            {
                nextHello = now + HelloInterval;
                send(hello.Segment);
            }
        }

        /// <exception cref="LinkException">The server refuses.</exception>
        public void Take(ReadOnlySpan<byte> datagram)
        {
            switch (Envelope.Open(datagram, nonce, out ReadOnlySpan<byte> body))
            {
                case DatagramKind.Reset:
                    throw new LinkException(Envelope.ReasonOfReset(body));
                case DatagramKind.Cookie when body.Length == Envelope.CookieSize:
                    // A later cookie replaces one that has expired, but waits its turn, or the two sides could spin.
                    body.CopyTo(hello.Span.Slice(hello.Count - Envelope.CookieSize));
                    nextHello = Answered ? nextHello : 0;
                    Answered = true;
                    break;
                case DatagramKind.Welcome when body.Length == Envelope.IdSize && Answered:
                    Token = BinaryPrimitives.ReadUInt64LittleEndian(body);
                    break;
            }
        }
    }
}
