using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Net;
using System.Security.Cryptography.X509Certificates;
using System.Text;
using System.Threading.Tasks;

namespace Kagami.Tests.Conformance
{
    /// <summary>The driver on the real clock and real transports, with actions on its input and events on its output.</summary>
    internal static class Live
    {
        private const int FrameMilliseconds = 16;

        public static void Play(string? certificateFile)
        {
            var options = new TransportOptions();
            if (certificateFile != null)
            {
                options.Tls = new TlsOptions { PinnedCertificates = { new X509Certificate2(certificateFile) } };
            }

            using var output = new StreamWriter(Console.OpenStandardOutput(), new UTF8Encoding(false)) { AutoFlush = true };
            var driver =
                new Driver(new ClientConfig(), challenges: true, withRooms: false, url => Dialer.For(url, options), output.WriteLine);
            using NetworkClient client = driver.Client;

            var lines = new BlockingCollection<string>();
            Task.Factory.StartNew(() => ReadLines(lines), TaskCreationOptions.LongRunning);
            while (!lines.IsCompleted)
            {
                if (lines.TryTake(out string? line, FrameMilliseconds))
                {
                    foreach (Json action in Json.Parse(line).Items)
                    {
                        if (action.Items[0].AsString == "find")
                        {
                            Find(driver, action.Items);
                        }
                        else
                        {
                            driver.Do(action.Items);
                        }
                    }
                }
                driver.Tick();
            }
        }

        private static void ReadLines(BlockingCollection<string> lines)
        {
            using var input = new StreamReader(Console.OpenStandardInput(), Encoding.UTF8);
            while (input.ReadLine() is string line)
            {
                lines.Add(line);
            }

            lines.CompleteAdding();
        }

        private static void Find(Driver driver, IReadOnlyList<Json> action)
        {
            var discovery = new NetworkDiscovery { Port = action[2].AsInt, Targets = { IPAddress.Loopback } };
            foreach (DiscoveredGame game in discovery.FindAsync(action[1].AsString).Result)
            {
                driver.Emit("found", game.Name, game.Version, game.Players, game.MaxPlayers, game.Address);
            }
        }
    }
}
