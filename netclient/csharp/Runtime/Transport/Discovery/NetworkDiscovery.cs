#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.NetworkInformation;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;
using Kagami.Transport;

namespace Kagami
{
    /// <summary>A game that a host announces. Anybody on the network can make one up. Its texts have no control characters.</summary>
    public sealed class DiscoveredGame
    {
        internal DiscoveredGame(string name, string version, int players, int maxPlayers, string address) =>
            (Name, Version, Players, MaxPlayers, Address) = (name, version, players, maxPlayers, address);

        public string Name { get; }

        public string Version { get; }

        public int Players { get; }

        /// <summary>How many may play, or 0 if the host does not say.</summary>
        public int MaxPlayers { get; }

        /// <summary>What to give to a dialer.</summary>
        public string Address { get; }
    }

    /// <summary>Finds the games that Go hosts announce on the LAN, by a UDP broadcast over IPv4.</summary>
    public sealed class NetworkDiscovery
    {
        // Wi-Fi does not repeat a lost broadcast.
        private const int Queries = 3;
        private const int LongestWait = 20;

        /// <summary>The UDP port on which hosts listen. Default: 27787.</summary>
        public int Port { get; set; } = 27787;

        /// <summary>How long a search collects answers. Default: 1 s.</summary>
        public TimeSpan Wait { get; set; } = TimeSpan.FromSeconds(1);

        /// <summary>The IPv4 addresses to ask, where there is no broadcast. Default: this machine, and each network that it is on.</summary>
        public ICollection<IPAddress> Targets { get; } = new List<IPAddress>();

        /// <summary>Lists the games of a program, once each and by name, whatever their versions.</summary>
        /// <param name="app">The program's name, as its hosts announce it.</param>
        /// <param name="cancellationToken">Cancels the search.</param>
        /// <exception cref="ArgumentException">The name or a property is not valid.</exception>
        /// <exception cref="SocketException">No target could be asked.</exception>
        public Task<IReadOnlyList<DiscoveredGame>> FindAsync(string app, CancellationToken cancellationToken = default)
        {
            var search = new Search(app);
            var (port, wait) = (Port, Wait.TotalMilliseconds);
            IPAddress[] targets = Targets.Select(ip => ip.IsIPv4MappedToIPv6 ? ip.MapToIPv4() : ip).ToArray();
            string? fault = port is < 1 or > ushort.MaxValue ? $"the port {port} is not a number from 1 to 65535"
                : wait <= 0 ? "the wait must be over zero"
                : targets.FirstOrDefault(ip => ip.AddressFamily != AddressFamily.InterNetwork) is IPAddress other ? $"the target {other} is not an IPv4 address"
                : null;
            return fault != null ? throw new ArgumentException(fault) : Task.Factory.StartNew<IReadOnlyList<DiscoveredGame>>(
                () => Find(search, (targets.Length > 0 ? targets : LocalTargets()).Select(ip => new IPEndPoint(ip, port)).ToArray(), wait, cancellationToken),
                cancellationToken, TaskCreationOptions.LongRunning, TaskScheduler.Default);
        }

        /// <summary>Returns null for a network that is too small to have a broadcast address.</summary>
        internal static IPAddress? BroadcastAddress(IPAddress address, IPAddress mask)
        {
            byte[] hostBits = Array.ConvertAll(mask.GetAddressBytes(), b => (byte)~b);
            return hostBits[3] < 3 ? null : new IPAddress(address.GetAddressBytes().Zip(hostBits, (a, b) => (byte)(a | b)).ToArray());
        }

        // 255.255.255.255 would leave by one interface only.
        private static IEnumerable<IPAddress> LocalTargets() => NetworkInterface.GetAllNetworkInterfaces()
            .SelectMany(network => network.GetIPProperties().UnicastAddresses)
            .Where(own => own.Address.AddressFamily == AddressFamily.InterNetwork)
            .Select(own => BroadcastAddress(own.Address, own.IPv4Mask))
            .OfType<IPAddress>()
            .Prepend(IPAddress.Loopback)
            .Distinct();

        private static DiscoveredGame[] Find(Search search, IPEndPoint[] targets, double wait, CancellationToken cancel)
        {
            using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Dgram, ProtocolType.Udp) { EnableBroadcast = true, Blocking = false };
            socket.Bind(new IPEndPoint(IPAddress.Any, 0));
            byte[] buffer = new byte[1 << 16];
            for (int i = 0; i < Queries; i++)
            {
                Ask(socket, search.Query, targets);
                for (double until = Millis.Now + wait / Queries; Millis.Now < until;)
                {
                    cancel.ThrowIfCancellationRequested();
                    if (socket.Poll(LongestWait * 1000, SelectMode.SelectRead))
                    {
                        Receive(socket, buffer, search);
                    }
                }
            }
            return search.Games;
        }

        /// <summary>Fails only if no target could be asked: one network that is down must not hide the others.</summary>
        private static void Ask(Socket socket, byte[] query, IPEndPoint[] targets)
        {
            int failures = 0;
            foreach (IPEndPoint target in targets)
            {
                try
                {
                    socket.SendTo(query, target);
                }
                catch (SocketException) when (++failures < targets.Length)
                {
                }
            }
        }

        private static void Receive(Socket socket, byte[] buffer, Search search)
        {
            try
            {
                EndPoint from = new IPEndPoint(IPAddress.Any, 0);
                int size = socket.ReceiveFrom(buffer, ref from);
                search.Take(buffer.AsSpan(0, size), ((IPEndPoint)from).Address);
            }
            catch (SocketException e) when (e.SocketErrorCode is SocketError.ConnectionReset or SocketError.WouldBlock)
            {
                // Windows reports in this way that a target has no host.
            }
        }
    }
}
