#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Threading;

namespace Kagami.Transport
{
    /// <summary>Gives a <see cref="KcpLink"/> its socket, its clock and a thread. A flush sends on the caller's thread.</summary>
    internal sealed class KcpConnection : Connection
    {
        // Nothing can wake the thread from its wait for a datagram, so it looks this often at what a flush has made due.
        private const int LongestWait = 10;
        private const int DatagramsPerTurn = 16;

        // How soon, and how often, to look for another network: while the socket is broken, and while the server is silent.
        private const double BrokenCheck = 100, SilentCheck = 500;

        private readonly Target target;
        private readonly KcpLink link;
        private readonly List<UdpPath> paths = new List<UdpPath>();

        public KcpConnection(Target target, Limits limits, UdpPath.Opener open) : base(limits)
        {
            this.target = target;
            link = new KcpLink(limits, Inbox);
            Background.Start("KCP", () => Run(open), Abort);
        }

        public override int Queued
        {
            get
            {
                lock (Gate)
                {
                    return link.Queued;
                }
            }
        }

        public override LinkQuality Quality
        {
            get
            {
                lock (Gate)
                {
                    return link.Quality(Millis.Now);
                }
            }
        }

        public override void Flush()
        {
            lock (Gate)
            {
                link.Flush(Millis.Now);
            }
        }

        public override void Close(CloseError reason)
        {
            lock (Gate)
            {
                Inbox.Discard();
                link.Close(reason, Millis.Now);
            }
        }

        /// <summary>Ends the connection without waiting for what is queued.</summary>
        public void Abort(CloseError reason)
        {
            lock (Gate)
            {
                link.Abort(reason);
                Monitor.PulseAll(Gate);
            }
        }

        /// <summary>Blocks until there is a packet, or the connection has closed.</summary>
        public void WaitForPacket()
        {
            lock (Gate)
            {
                while (Inbox.IsEmpty && Inbox.Reason == null)
                {
                    Monitor.Wait(Gate);
                }
            }
        }

        /// <summary>Blocks while more than so many bytes are queued.</summary>
        public void WaitForRoom(int bytes)
        {
            lock (Gate)
            {
                while (link.Queued > bytes)
                {
                    Monitor.Wait(Gate);
                }
            }
        }

        protected override void Enqueue(FrameKind kind, ReadOnlySpan<byte> payload) => link.Enqueue(kind, payload);

        private void Run(UdpPath.Opener open)
        {
            try
            {
                if (Connect(open) is UdpPath path)
                {
                    Serve(path);
                }
            }
            catch (Exception e)
            {
                Abort(LinkException.Explain(e)); // while there is still a socket to say it on
            }
            finally
            {
                paths.ForEach(path => path.Dispose());
            }
        }

        /// <summary>Greets each of the host's addresses, and settles on the first that answers. It returns null if the link ends first.</summary>
        private UdpPath? Connect(UdpPath.Opener open)
        {
            double dialBy = Millis.Now + target.Limits.Dial;
            OpenPaths(open);
            byte[] random = new byte[Envelope.IdSize];
            RandomNumberGenerator.Fill(random);
            ulong nonce = BitConverter.ToUInt64(random, 0);
            var attempts = paths.Select(path => (Path: path, Handshake: new KcpHandshake(nonce, target.Tls != null, path.Send))).ToList();

            while (Millis.Now < dialBy)
            {
                attempts.ForEach(attempt => attempt.Handshake.Service(Millis.Now));
                Socket.Select(attempts.ConvertAll(attempt => attempt.Path.Socket), null, null, LongestWait * 1000);
                foreach (var (path, handshake) in attempts)
                {
                    if (path.TryReceive(out ReadOnlySpan<byte> datagram))
                    {
                        handshake.Take(datagram);
                    }
                }
                if (attempts.FindIndex(attempt => attempt.Handshake.Answered) is int answered and >= 0)
                {
                    attempts = attempts.GetRange(answered, 1);
                }
                lock (Gate)
                {
                    link.Service(Millis.Now);
                    if (link.Ended)
                    {
                        return null;
                    }
                    if (attempts[0].Handshake.Token is ulong token)
                    {
                        link.Open(nonce, token, attempts[0].Path.Send, Millis.Now);
                        return attempts[0].Path;
                    }
                }
            }
            throw new LinkException(target.Limits.Unanswered(target.Address));
        }

        /// <summary>Fails only if no address can be used: a device may lack IPv4 or IPv6.</summary>
        private void OpenPaths(UdpPath.Opener open)
        {
            SocketException? failure = null;
            foreach (IPEndPoint server in target.Address.Resolve(target.Limits))
            {
                try
                {
                    paths.Add(new UdpPath(server, open));
                }
                catch (SocketException e)
                {
                    failure ??= e;
                }
            }
            if (paths.Count == 0)
            {
                throw new LinkException(CloseReason.Network, $"connecting to {target.Address.HostAndPort}: {failure?.Message}");
            }
        }

        private void Serve(UdpPath path)
        {
            for (double networkChecked = 0; ;)
            {
                double wait;
                lock (Gate)
                {
                    double now = Millis.Now;
                    for (int i = 0; i < DatagramsPerTurn && path.TryReceive(out ReadOnlySpan<byte> datagram); i++)
                    {
                        link.Take(datagram, now);
                    }
                    if (path.Broken ? now - networkChecked >= BrokenCheck : Math.Min(link.Silence(now), now - networkChecked) >= SilentCheck)
                    {
                        networkChecked = now;
                        if (path.FollowNetwork())
                        {
                            link.ForgetPath();
                        }
                    }
                    link.Service(now);
                    Monitor.PulseAll(Gate);
                    if (link.Ended)
                    {
                        return;
                    }
                    wait = Math.Clamp(Math.Ceiling(link.Due - now), 1, LongestWait);
                }
                path.Wait((int)wait);
            }
        }
    }
}
