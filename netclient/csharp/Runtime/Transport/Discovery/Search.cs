#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Text;

namespace Kagami.Transport
{
    /// <summary>One search's query and the answers to it. docs/discovery.md describes the datagrams.</summary>
    internal sealed class Search
    {
        private const int Format = 1, DatagramSize = 1200, LongestApp = 128, LongestHostId = 32;
        private const int MostGames = 1024, MostPerAddress = 256;

        private readonly string app, nonce = Guid.NewGuid().ToString("N");
        private readonly Dictionary<string, DiscoveredGame> byHost = new Dictionary<string, DiscoveredGame>();
        private readonly Dictionary<IPAddress, int> counts = new Dictionary<IPAddress, int>();

        public Search(string app)
        {
            this.app = Encoding.UTF8.GetByteCount(app) is > 0 and <= LongestApp && !app.Any(char.IsControl)
                ? app
                : throw new ArgumentException($"the app's name needs 1 to {LongestApp} bytes, and no control characters", nameof(app));

            // A host answers with no more bytes than it was sent.
            byte[] query = Encoding.UTF8.GetBytes($"{{\"kagami_discovery\":{Format},\"app\":{Json.Quote(app)},\"nonce\":\"{nonce}\"}}");
            Query = query.Concat(Enumerable.Repeat((byte)' ', DatagramSize - query.Length)).ToArray();
        }

        public byte[] Query { get; }

        public DiscoveredGame[] Games => byHost.Values
            .OrderBy(game => game.Name, StringComparer.Ordinal)
            .ThenBy(game => game.Address, StringComparer.Ordinal)
            .ToArray();

        /// <summary>Ignores all but a well-formed answer to this search.</summary>
        public void Take(ReadOnlySpan<byte> datagram, IPAddress from)
        {
            counts.TryGetValue(from, out int count);
            if (datagram.Length > DatagramSize || byHost.Count == MostGames || count == MostPerAddress)
            {
                return;
            }
            try
            {
                Json answer = Json.Parse(Encoding.UTF8.GetString(datagram));
                string host = Text(answer["host"]);
                if (answer["kagami_discovery"].AsInt == Format && answer["app"].AsString == app && answer["nonce"].AsString == nonce
                    && host.Length <= LongestHostId && byHost.TryAdd(host, ReadGame(answer["game"], from)))
                {
                    counts[from] = count + 1;
                }
            }
            catch (FormatException)
            {
                // Anybody can send anything to this port.
            }
        }

        private static DiscoveredGame ReadGame(Json game, IPAddress from)
        {
            string announced = Text(game["address"]);
            Address address = Address.Parse(Address.KindOf(announced), announced, defaultHost: from.ToString());
            return address.User.Length > 0 || (address.IsLoopback && !IPAddress.IsLoopback(from))
                ? throw new FormatException("the address has a password, or is for another machine's own use")
                : new DiscoveredGame(Text(game["name"]), Text(game["version"]), Count(game["players"]), Count(game["max_players"]), address.ToString());
        }

        private static string Text(Json value) =>
            value.IsNull ? "" : value.AsString.Any(char.IsControl) ? throw new FormatException("a control character") : value.AsString;

        private static int Count(Json value) => value.IsNull ? 0 : value.AsInt >= 0 ? value.AsInt : throw new FormatException("a negative count");
    }
}
