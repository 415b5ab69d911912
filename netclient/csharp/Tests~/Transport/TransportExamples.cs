using System;
using System.Security.Cryptography.X509Certificates;
using System.Threading.Tasks;

namespace Kagami.Tests.Transports
{
    /// <summary>The code of docs/csharp-transports.md. It is only compiled.</summary>
    internal static class TransportExamples
    {
        public static void WithAFallback(NetworkClient client)
        {
            var secure = new TransportOptions { Tls = new TlsOptions() };
            client.Connect(new KcpDialer("game.example.com:7777", secure), new WebSocketDialer("wss://game.example.com/play"));
        }

        public static void WithAPin(NetworkClient client, byte[] certificateBytes)
        {
            var tls = new TlsOptions { PinnedCertificates = { new X509Certificate2(certificateBytes) } };
            client.Connect(new KcpDialer("192.0.2.1:7777", new TransportOptions { Tls = tls }));
        }

        public static async Task OnTheLan()
        {
            foreach (DiscoveredGame game in await new NetworkDiscovery().FindAsync("skirmish"))
            {
                Console.WriteLine($"{game.Name}: {game.Players} playing at {game.Address}");
            }
        }
    }
}
