#nullable enable
using System;
using Kagami.Transport;

namespace Kagami
{
    /// <summary>Picks a transport by an address, such as one that a player typed or that discovery found.</summary>
    public static class Dialer
    {
        /// <summary>
        /// Returns the dialer for kcp://, udp://, tcp://, ws://, wss://, http:// or https://.
        /// With no scheme it is WebSocket if the address has a path, and KCP otherwise.
        /// </summary>
        /// <exception cref="FormatException">The address is malformed. The message says how to write it.</exception>
        public static IDialer For(string address, TransportOptions? options = null) => Address.KindOf(address) switch
        {
            TransportKind.Tcp => new TcpDialer(address, options),
            TransportKind.WebSocket => new WebSocketDialer(address, options),
            _ => new KcpDialer(address, options),
        };
    }

    /// <summary>Connects over UDP, which is the best on bad links.</summary>
    public sealed class KcpDialer : IDialer
    {
        private readonly Target target;

        /// <exception cref="FormatException">The address is not like "example.com:7777".</exception>
        public KcpDialer(string address, TransportOptions? options = null) => target = new Target(TransportKind.Kcp, address, options);

        public bool IsEncrypted => target.Tls != null;

        public IConnection Dial() => Dial(UdpPath.Connect);

        internal IConnection Dial(UdpPath.Opener open)
        {
            if (target.Tls == null)
            {
                return new KcpConnection(target, target.Limits, open);
            }
            // The game's limit is for the decrypted packets. The queue below them is drained at once.
            var below = new KcpConnection(target, target.Limits.WithDefaultQueue(), open);
            var tunnel = new KcpTunnel(below);
            return new StreamConnection(target, below, cancel =>
            {
                cancel.Register(tunnel.Dispose);
                return target.Secure(tunnel);
            });
        }
    }

    /// <summary>Connects over TCP, for networks that block UDP.</summary>
    public sealed class TcpDialer : IDialer
    {
        private readonly Target target;

        /// <exception cref="FormatException">The address is not like "example.com:7777".</exception>
        public TcpDialer(string address, TransportOptions? options = null) => target = new Target(TransportKind.Tcp, address, options);

        public bool IsEncrypted => target.Tls != null;

        public IConnection Dial() => new StreamConnection(target, null, cancel => target.Secure(Tcp.Connect(target, cancel)));
    }

    /// <summary>Connects over a WebSocket, for networks that pass only HTTP.</summary>
    public sealed class WebSocketDialer : IDialer
    {
        private readonly Target target;

        /// <exception cref="FormatException">The address is not like "wss://example.com/play".</exception>
        public WebSocketDialer(string address, TransportOptions? options = null) => target = new Target(TransportKind.WebSocket, address, options);

        public bool IsEncrypted => target.Tls != null;

        public IConnection Dial() => new StreamConnection(target, null, cancel =>
            WebSocketUpgrade.Run(target.Secure(Tcp.Connect(target, cancel)), target.Address));
    }
}
