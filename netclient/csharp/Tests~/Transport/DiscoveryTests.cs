using System;
using System.Linq;
using System.Net;
using System.Text;
using System.Threading;
using Kagami.Transport;

namespace Kagami.Tests.Transports
{
    /// <summary>No query here leaves loopback.</summary>
    internal static class DiscoveryTests
    {
        private static readonly IPAddress Neighbour = IPAddress.Parse("192.0.2.7");

        [Test(Seconds = 180)]
        public static void FindsAGoHostAndJoinsIt()
        {
            using var server = new EchoServer("ws", false, "-announce");
            var discovery = new NetworkDiscovery { Port = server.DiscoveryPort, Wait = TimeSpan.FromMilliseconds(200), Targets = { IPAddress.Loopback } };
            DiscoveredGame? game = null;
            Assert.Eventually(() => (game = discovery.FindAsync("echo").Result.SingleOrDefault()) != null, "the game");
            Assert.Equal(("Café \"<1>\"", "1.2", 3, 8), (game!.Name, game.Version, game.Players, game.MaxPlayers));
            using IConnection connection = Dialer.For(game.Address).Dial();
            connection.Echoes(1);
            Assert.Equal(0, discovery.FindAsync("another").Result.Count);

            using var cancel = new CancellationTokenSource(50);
            discovery.Wait = TimeSpan.FromHours(1);
            Assert.Throws<OperationCanceledException>(() => discovery.FindAsync("echo", cancel.Token).GetAwaiter().GetResult());
        }

        [Test]
        public static void AnOpenHostBecomesTheOneThatAnswered()
        {
            var search = new Search("app");
            Assert.Equal(1200, search.Query.Length);
            search.Take(Answer(search, "1", "{\"name\":\"b\",\"address\":\"[::]:7777\",\"later\":[1]}"), Neighbour);
            search.Take(Answer(search, "1", "{\"name\":\"again\",\"address\":\":1\"}"), Neighbour);
            search.Take(Answer(search, "2", "{\"name\":\"a\",\"address\":\"ws://:8080/play\"}"), Neighbour);
            Assert.Equal("ws://192.0.2.7:8080/play 192.0.2.7:7777", string.Join(" ", search.Games.Select(game => game.Address)));
        }

        [Test]
        public static void BadAnswersAreIgnored()
        {
            var search = new Search("app");
            foreach (string game in new[]
            {
                "null", "[]", "{}", "{\"address\":\"localhost:1\"}", "{\"address\":\"ws://me:pw@:1\"}", "{\"address\":\":1\",\"name\":\"a\\nb\"}",
                "{\"address\":\":1\",\"players\":-1}", "{\"address\":\":1\",\"players\":1e99}", "{\"address\":\":1\",\"name\":5}",
                $"{{\"address\":\":1\",\"name\":\"{new string('x', 1200)}\"}}",
            })
            {
                search.Take(Answer(search, "1", game), Neighbour);
            }
            search.Take(Answer(new Search("app"), "1", "{\"address\":\":1\"}"), Neighbour);
            Assert.Equal(0, search.Games.Length);
        }

        [Test]
        public static void DamagedAnswersThrowNothing()
        {
            var random = new Random(1);
            const string Symbols = "\"\\{}[]:,/@%?#.-0 \u00e9u";
            int found = 0;
            for (int i = 0; i < 3000; i++)
            {
                var search = new Search("app");
                char[] game = "{\"address\":\"ws://bücher.example:80/a%20b?c=\\u0064\"}".ToCharArray();
                for (int edits = random.Next(1, 4); edits > 0; edits--)
                {
                    game[random.Next(10, game.Length)] = Symbols[random.Next(Symbols.Length)];
                }
                search.Take(Answer(search, "1", new string(game)), Neighbour);
                found += search.Games.Count(listed => Dialer.For(listed.Address) != null);
            }
            Assert.True(found is > 100 and < 2900, $"some were listed and some were not: {found}");
        }

        [Test]
        public static void OneMachineCannotFillTheList()
        {
            var search = new Search("app");
            for (int i = 0; i < 1500; i++)
            {
                search.Take(Answer(search, $"{i}", "{\"address\":\":1\"}"), new IPAddress(new byte[] { 192, 0, 2, (byte)(i / 300) }));
            }
            Assert.Equal((1024, 256), (search.Games.Length, search.Games.Count(game => game.Address == "192.0.2.0:1")));
        }

        [Test]
        public static void EachNetworkHasItsOwnBroadcastAddress()
        {
            Assert.Equal(IPAddress.Parse("192.0.3.255"), NetworkDiscovery.BroadcastAddress(Neighbour, IPAddress.Parse("255.255.252.0")));
            Assert.Equal(null, NetworkDiscovery.BroadcastAddress(Neighbour, IPAddress.Parse("255.255.255.254")));
        }

        [Test]
        public static void BadSettingsAreNamed()
        {
            Assert.Contains("1 to 128 bytes", Assert.Throws<ArgumentException>(() => new NetworkDiscovery { Targets = { IPAddress.Loopback } }.FindAsync("")).Message);
            Assert.Contains("port 0", Assert.Throws<ArgumentException>(() => new NetworkDiscovery { Port = 0, Targets = { IPAddress.Loopback } }.FindAsync("a")).Message);
            Assert.Contains("IPv4", Assert.Throws<ArgumentException>(() => new NetworkDiscovery { Targets = { IPAddress.IPv6Loopback } }.FindAsync("a")).Message);
        }

        private static byte[] Answer(Search search, string host, string game) =>
            Encoding.UTF8.GetBytes(Encoding.UTF8.GetString(search.Query).TrimEnd(' ', '}') + $",\"host\":\"{host}\",\"game\":{game}}}");
    }
}
