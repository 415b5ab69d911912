using System;
using System.Globalization;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using Kagami.Transport;

namespace Kagami.Tests.Transports
{
    internal static class GoTransportTests
    {
        [Test(Seconds = 180)]
        public static void CarriesEverySizeOnBothChannels() => EchoServer.ForEach(server =>
        {
            using IConnection connection = server.Dial();
            connection.Echoes(0, 1, 31, 32, 125, 126, 1163, 1164, 1165, 4096, 65535, 65536, Packet.MaxPayload, 3);
            foreach (int size in new[] { 0, 1183, 1184, 70_000 })
            {
                connection.Send(Channel.Unreliable, Talk.Noise(size, 1));
                connection.Flush();
                Packet packet = connection.Next();
                Assert.Equal(Channel.Unreliable, packet.Channel);
                Assert.SequenceEqual(Talk.Noise(size, 1), packet.Payload);
            }
            Assert.Throws<ArgumentException>(() => connection.Send(Channel.Reliable, new byte[Packet.MaxPayload + 1]));
            Assert.Equal("still open", connection.Ask("still open"));
            Assert.Eventually(() => connection.Queued == 0 && connection.Quality.Rtt > TimeSpan.Zero, "an empty queue and a round trip");
        });

        [Test]
        public static void AKickFollowsTheLastPacket() => EchoServer.ForEach(server =>
        {
            using IConnection connection = server.Dial();
            Assert.Equal("last", connection.Ask("kick"));
            CloseError error = connection.Ending();
            Assert.Equal((CloseReason.Kicked, 7, "adiós"), (error.Reason, error.Code, error.Text));
        });

        [Test]
        public static void TheServerLearnsWhyTheClientLeft() => EchoServer.ForEach(server =>
        {
            IConnection open = server.Dial();
            open.Echoes(1);
            open.Close(new CloseError(CloseReason.Schema, "x" + new string('€', 400), -5));
            Assert.Equal(CloseReason.Schema, open.CloseError?.Reason);
            Assert.True(server.NextClosed().StartsWith("closed 7 -5 x", StringComparison.Ordinal));

            server.Dial().Dispose(); // before the handshake is over
            Assert.Equal("closed 1 0 -", server.NextClosed());
        });

        [Test]
        public static void AServerThatStopsSaysSo() => EchoServer.ForEach(server =>
        {
            using var second = new EchoServer(server.Transport, server.Tls);
            using IConnection connection = second.Dial();
            connection.Echoes(1);
            second.Stop();
            connection.EndsWith(CloseReason.Shutdown);
        });

        [Test]
        public static void TheLinkOutlivesAStalledGameLoop() => EchoServer.ForEach(server =>
        {
            using IConnection connection = server.Dial();
            connection.Echoes(1);
            connection.Send(Channel.Reliable, new byte[1]);
            connection.Flush();
            Thread.Sleep(1500);
            Assert.True(connection.Next().Age > TimeSpan.FromMilliseconds(200), "the packet was read while the game slept");
            Assert.Eventually(() => connection.Quality is var q && q.Silence.TotalMilliseconds < 750 && q.Backlog == TimeSpan.Zero, "a healthy link");
        });

        [Test]
        public static void AFullReceiveQueueClosesTheConnection() => EchoServer.ForEach(server =>
        {
            TransportOptions options = server.Options;
            options.ReceiveQueueBytes = 2500;
            using IConnection connection = Dialer.For(server.Address, options).Dial();
            for (int i = 0; i < 3; i++)
            {
                connection.Send(Channel.Reliable, new byte[1000]);
            }
            connection.Flush();
            Assert.Contains("closed 9 0 over 2500 bytes", server.NextClosed());
            Assert.Equal(2000, connection.Next().Payload.Count + connection.Next().Payload.Count);
            connection.EndsWith(CloseReason.TooSlow);
        });

        [Test]
        public static void KcpDeliversThroughLossDuplicatesAndReordering()
        {
            foreach (bool tls in new[] { false, true })
            {
                using var server = new EchoServer("kcp", tls, "-loss=0.1", "-latency=10ms");
                using IConnection connection = server.Dial();
                connection.Echoes(1);
                connection.Echoes(Enumerable.Range(0, 150).Select(i => i == 75 ? 100_000 : 10 * i).ToArray());
                Assert.True(connection.Quality.Loss > 0.01, "the client has measured loss");
                Assert.True(double.Parse(connection.Ask("loss"), CultureInfo.InvariantCulture) > 0.01, "so has the server");
                Assert.True(connection.Quality.Rtt.TotalMilliseconds > 15, "the round trip has the latency in it");
            }
        }

        [Test]
        public static void KcpFollowsTheDeviceToAnotherNetwork()
        {
            foreach (bool tls in new[] { false, true })
            {
                using var server = new EchoServer("kcp", tls);
                using var nowhere = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
                string network = "127.0.0.2";
                Socket? first = null;
                using IConnection connection = new KcpDialer(server.AddressAt("127.0.0.1"), server.Options).Dial(to =>
                {
                    var socket = new Socket(AddressFamily.InterNetwork, SocketType.Dgram, ProtocolType.Udp);
                    socket.Bind(new IPEndPoint(IPAddress.Parse(Volatile.Read(ref network)), 0));
                    socket.Connect(to);
                    socket.Blocking = false;
                    first ??= socket;
                    return socket;
                });
                Assert.Contains("127.0.0.2:", connection.Ask("address"));

                Volatile.Write(ref network, "127.0.0.3");
                first!.Connect(nowhere.Client.LocalEndPoint); // the old network carries nothing now
                connection.Echoes(5, 5000, 5);
                Assert.Contains("127.0.0.3:", connection.Ask("address"));
            }
        }

        [Test]
        public static void KcpFollowsANewPortOfANatWhileIdle()
        {
            using var server = new EchoServer("kcp");
            using var nat = new Relay(server.Port);
            using IConnection connection = new KcpDialer(nat.Address).Dial();
            string before = connection.Ask("address");
            nat.Rebind();
            Assert.Eventually(() => nat.Responses > 0, "the client to answer a challenge");
            Assert.True(connection.Ask("address") != before, "the server has moved");
        }

        [Test]
        public static void DamagedDatagramsEndInAReason()
        {
            using var server = new EchoServer("kcp");
            for (int seed = 0; seed < 5; seed++)
            {
                using var relay = new Relay(server.Port);
                using IConnection connection = new KcpDialer(relay.Address, new TransportOptions { IdleTimeout = TimeSpan.FromSeconds(5) }).Dial();
                connection.Echoes(1);
                var random = new Random(seed);
                relay.ToClient = datagram => datagram[random.Next(Math.Min(datagram.Length, Envelope.Size + 26))] ^= (byte)(1 << random.Next(8));
                Assert.Eventually(
                    () =>
                    {
                        connection.Send(Channel.Reliable, new byte[3000]);
                        connection.Flush();
                        return !connection.TryReceive(out _) && connection.CloseError != null;
                    },
                    "a close reason");
            }
        }

        [Test]
        public static void ADialThatNobodyAnswersFails()
        {
            using var silent = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
            var impatient = new TransportOptions { DialTimeout = TimeSpan.FromMilliseconds(200) };
            new KcpDialer(silent.Client.LocalEndPoint.ToString(), impatient).Dial().EndsWith(CloseReason.Timeout, "no answer from 127.0.0.1:");

            using var unlistening = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
            unlistening.Bind(new IPEndPoint(IPAddress.Loopback, 0));
            new TcpDialer(unlistening.LocalEndPoint.ToString()).Dial().EndsWith(CloseReason.Network, "refused");
            foreach (string scheme in new[] { "tcp://", "ws://", "wss://" })
            {
                using var mute = new ScriptedServer(stream => stream.CopyTo(System.IO.Stream.Null));
                Dialer.For(scheme + mute.Address, impatient).Dial().EndsWith(CloseReason.Timeout, "no answer");
            }
        }
    }
}
