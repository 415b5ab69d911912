using System;
using System.Collections.Generic;
using Kagami.Transport;

namespace Kagami.Tests.Transports
{
    /// <summary>Two KCP ends on a simulated clock, since the protocol is the same both ways after its handshake.</summary>
    internal sealed class SimulatedLink
    {
        public const ulong Nonce = 0x0807060504030201, Token = 0xa8a7a6a5a4a3a2a1;

        private readonly Queue<(int Due, End To, byte[] Datagram)> flying = new Queue<(int, End, byte[])>();
        private readonly int latency;

        public SimulatedLink(int latency)
        {
            this.latency = latency;
            Client.Link.Open(Nonce, Token, datagram => Carry(Client, Server, datagram), 0);
            Server.Link.Open(Nonce, Token, datagram => Carry(Server, Client, datagram), 0);
        }

        public End Client { get; } = new End();
        public End Server { get; } = new End();
        public int Now { get; private set; }

        /// <summary>Returns what arrives in place of a datagram, or null to lose it.</summary>
        public Func<byte[], byte[]?> Network { get; set; } = datagram => datagram;

        public void Run(int millis, Action? each = null)
        {
            for (int end = Now + millis; Now < end;)
            {
                Now++;
                while (flying.Count > 0 && flying.Peek().Due <= Now)
                {
                    var (_, to, datagram) = flying.Dequeue();
                    to.Link.Take(datagram, Now);
                }
                each?.Invoke();
                Client.Link.Service(Now);
                Server.Link.Service(Now);
            }
        }

        public void Send(End from, byte[] payload, FrameKind kind = FrameKind.Reliable)
        {
            from.Link.Enqueue(kind, payload);
            from.Link.Flush(Now);
        }

        private void Carry(End from, End to, ArraySegment<byte> datagram)
        {
            Assert.True(datagram.Count <= Envelope.LargestDatagram, "the datagram fits");
            from.Datagrams++;
            from.Bytes += datagram.Count;
            if (Network(datagram.ToArray()) is byte[] arriving)
            {
                flying.Enqueue((Now + latency, to, arriving));
            }
        }

        internal sealed class End
        {
            public End() => Link = new KcpLink(new Limits(), Inbox);

            public Inbox Inbox { get; } = new Inbox(64 << 20);
            public KcpLink Link { get; }
            public int Datagrams { get; set; }
            public int Bytes { get; set; }

            public List<byte[]> Received()
            {
                var payloads = new List<byte[]>();
                while (Inbox.TryTake(0, out Packet packet))
                {
                    payloads.Add(packet.Payload.ToArray());
                }
                return payloads;
            }
        }
    }
}
