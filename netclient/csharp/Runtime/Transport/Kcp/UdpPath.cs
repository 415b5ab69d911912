#nullable enable
using System;
using System.Net;
using System.Net.Sockets;
using System.Threading;

namespace Kagami.Transport
{
    /// <summary>
    /// A socket to one of the server's addresses. It is connected, because sending to an address allocates.
    /// That ties it to one of the device's addresses, so it is replaced when the device changes network.
    /// </summary>
    internal sealed class UdpPath : IDisposable
    {
        // Room for a full window, which the server may send at once.
        private const int SystemBuffer = 1 << 20;

        // It holds any datagram, since Windows fails a read that would cut one off.
        private readonly byte[] buffer = new byte[1 << 16];
        private readonly IPEndPoint server;
        private readonly Opener open;
        private IPAddress local;

        public UdpPath(IPEndPoint server, Opener open)
        {
            this.server = server;
            this.open = open;
            Socket = open(server);
            local = LocalAddress(Socket);
        }

        /// <summary>Returns a connected socket that does not block.</summary>
        public delegate Socket Opener(IPEndPoint server);

        public Socket Socket { get; private set; }

        /// <summary>Whether the system has refused to use the socket, as when its network is gone.</summary>
        public bool Broken { get; private set; }

        public static Socket Connect(IPEndPoint server)
        {
            var socket = new Socket(server.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
            try
            {
                socket.ReceiveBufferSize = SystemBuffer;
                socket.Connect(server);
                socket.Blocking = false;
                return socket;
            }
            catch
            {
                socket.Dispose();
                throw;
            }
        }

        /// <summary>A datagram that cannot be sent is lost like any other.</summary>
        public void Send(ArraySegment<byte> datagram)
        {
            Socket.Send(datagram.Array, datagram.Offset, datagram.Count, SocketFlags.None, out SocketError error);
            Note(error);
        }

        /// <summary>Waits for a datagram, for at most so many milliseconds.</summary>
        public void Wait(int millis)
        {
            try
            {
                if (Broken)
                {
                    Thread.Sleep(1); // the system may call a broken socket readable for ever
                }
                Socket.Poll(millis * 1000, SelectMode.SelectRead);
            }
            catch (SocketException)
            {
                Broken = true;
            }
        }

        /// <summary>Takes a datagram if one waits. It is valid until the next call.</summary>
        public bool TryReceive(out ReadOnlySpan<byte> datagram)
        {
            int size = Socket.Receive(buffer, 0, buffer.Length, SocketFlags.None, out SocketError error);
            Note(error);
            datagram = error == SocketError.Success ? buffer.AsSpan(0, size) : default;
            return error == SocketError.Success;
        }

        /// <summary>Replaces a broken socket, or one whose address the system would no longer choose. It returns true for a new address.</summary>
        public bool FollowNetwork()
        {
            Socket fresh;
            try
            {
                fresh = open(server);
            }
            catch (SocketException)
            {
                return false; // there is no network yet
            }
            bool moved = !LocalAddress(fresh).Equals(local);
            if (moved || Broken)
            {
                (Socket, fresh, local, Broken) = (fresh, Socket, LocalAddress(fresh), false);
            }
            fresh.Dispose();
            return moved;
        }

        public void Dispose() => Socket.Dispose();

        private static IPAddress LocalAddress(Socket socket) => ((IPEndPoint)socket.LocalEndPoint).Address;

        // The last two tell of an ICMP message, which anybody can send: the time-outs decide.
        private void Note(SocketError error) => Broken |= error is not (SocketError.Success or SocketError.WouldBlock or SocketError.Interrupted
            or SocketError.NoBufferSpaceAvailable or SocketError.ConnectionRefused or SocketError.ConnectionReset);
    }
}
