using System;
using System.Collections.Generic;

namespace Kagami.Tests
{
    /// <summary>A clock that a test sets, and links whose far side it plays.</summary>
    internal sealed class FakeNetwork
    {
        /// <summary>In nanoseconds.</summary>
        public long Now { get; set; }

        public List<FakeLink> Links { get; } = new();

        public FakeLink Link => Links[^1];

        public Action<string>? Dialled { get; set; }

        public FakeLink.Sender? Sent { get; set; }

        public Action<int, CloseError>? Closed { get; set; }

        public static byte[] Bytes(string hex)
        {
            hex = hex.Replace(" ", "");
            var bytes = new byte[hex.Length / 2];
            for (int i = 0; i < bytes.Length; i++)
            {
                bytes[i] = Convert.ToByte(hex.Substring(2 * i, 2), 16);
            }

            return bytes;
        }

        public static string Hex(ReadOnlySpan<byte> bytes) => BitConverter.ToString(bytes.ToArray()).Replace("-", "").ToLowerInvariant();

        public ClientConfig Drives(ClientConfig config)
        {
            config.Now = () => Now;
            return config;
        }

        /// <summary>It says that it encrypts if its name starts with tls.</summary>
        public IDialer Dialer(string name = "a") => new FakeDialer(this, name);

        private sealed class FakeDialer : IDialer
        {
            private readonly FakeNetwork network;
            private readonly string name;

            public FakeDialer(FakeNetwork network, string name) => (this.network, this.name) = (network, name);

            public bool IsEncrypted => name.StartsWith("tls", StringComparison.Ordinal);

            public IConnection Dial()
            {
                network.Links.Add(new FakeLink(network, network.Links.Count));
                network.Dialled?.Invoke(name);
                return network.Link;
            }
        }
    }

    internal sealed class FakeLink : IConnection
    {
        private readonly FakeNetwork network;
        private readonly int number;
        private readonly Queue<(byte[] Payload, Channel Channel, long Arrived)> packets = new();
        private CloseError? reason;

        public FakeLink(FakeNetwork network, int number) => (this.network, this.number) = (network, number);

        public delegate void Sender(int link, Channel channel, ReadOnlySpan<byte> payload);

        public CloseError? CloseError => packets.Count == 0 ? reason : null;

        public int Queued { get; set; }

        public TimeSpan Silence { get; set; }

        public LinkQuality Quality => new(default, default, 0, 0, default, Silence);

        public void Deliver(byte[] payload, Channel channel = Channel.Reliable, long? arrived = null) =>
            packets.Enqueue((payload, channel, arrived ?? network.Now));

        /// <summary>Closes the link from the far side.</summary>
        public void End(CloseError error) => reason ??= error;

        public void Send(Channel channel, ReadOnlySpan<byte> payload)
        {
            if (reason == null)
            {
                network.Sent?.Invoke(number, channel, payload);
            }
        }

        public void Flush()
        {
        }

        public bool TryReceive(out Packet packet)
        {
            bool any = packets.TryDequeue(out var next);
            packet = any ? new Packet(next.Payload, next.Channel, new TimeSpan((network.Now - next.Arrived) / 100)) : default;
            return any;
        }

        public void Close(CloseError error)
        {
            packets.Clear();
            if (reason == null)
            {
                network.Closed?.Invoke(number, error);
            }

            End(error);
        }

        public void Dispose() => Close(new CloseError(CloseReason.Closed));
    }
}
