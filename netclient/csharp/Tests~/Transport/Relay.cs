using System;
using System.Collections.Generic;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using Kagami.Transport;

namespace Kagami.Tests.Transports
{
    /// <summary>A NAT on loopback, between one KCP client and a server. It drops what others send to its ports.</summary>
    internal sealed class Relay : IDisposable
    {
        private readonly UdpClient inside = Bind();
        private readonly IPEndPoint server;
        private readonly Thread thread;
        private UdpClient outside = Bind();
        private volatile bool rebind, stop;

        public Relay(int serverPort)
        {
            server = new IPEndPoint(IPAddress.Loopback, serverPort);
            thread = new Thread(Run) { IsBackground = true };
            thread.Start();
        }

        public string Address => inside.Client.LocalEndPoint.ToString();

        /// <summary>May change each datagram on its way to the client.</summary>
        public Action<byte[]>? ToClient { get; set; }

        /// <summary>How many answers to a challenge have passed.</summary>
        public int Responses { get; private set; }

        public void Rebind() => rebind = true;

        public void Dispose()
        {
            stop = true;
            thread.Join();
            inside.Dispose();
            outside.Dispose();
        }

        private static UdpClient Bind() => new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));

        private void Run()
        {
            IPEndPoint? client = null, from = null;
            while (!stop)
            {
                if (rebind)
                {
                    using UdpClient old = outside;
                    (outside, rebind) = (Bind(), false);
                }
                var ready = new List<Socket> { inside.Client, outside.Client };
                Socket.Select(ready, null, null, 10_000);
                if (ready.Contains(inside.Client))
                {
                    byte[] datagram = inside.Receive(ref from);
                    client ??= datagram.Length > 0 && datagram[0] == (byte)DatagramKind.Hello ? from : null;
                    if (from.Equals(client))
                    {
                        outside.Send(datagram, datagram.Length, server);
                        Responses += datagram[0] == (byte)DatagramKind.Response ? 1 : 0;
                    }
                }
                if (ready.Contains(outside.Client))
                {
                    byte[] datagram = outside.Receive(ref from);
                    if (client != null && from.Equals(server))
                    {
                        ToClient?.Invoke(datagram);
                        inside.Send(datagram, datagram.Length, client);
                    }
                }
            }
        }
    }
}
