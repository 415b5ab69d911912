using System;
using System.Text;
using System.Threading;
using Kagami;

namespace Arena
{
    /// <summary>Joins examples/arena, and plays until Ctrl-C.</summary>
    internal static class Program
    {
        private const string Usage = "usage: ArenaBot [ADDRESS [NAME]]\nADDRESS is what the arena prints; the default is http://127.0.0.1:7777/";

        private static int Main(string[] arguments)
        {
            if (arguments.Length > 2 || Array.Exists(arguments, argument => argument.StartsWith('-')))
            {
                Console.Error.WriteLine(Usage);
                return 2;
            }
            IDialer dialer;
            try
            {
                dialer = new WebSocketDialer(SocketOf(arguments.Length > 0 ? arguments[0] : "http://127.0.0.1:7777/"));
            }
            catch (FormatException e)
            {
                Console.Error.WriteLine($"{e.Message}\n{Usage}");
                return 2;
            }
            return Play(dialer, arguments.Length > 1 ? arguments[1] : "Sharp");
        }

        /// <summary>The arena serves its page at /, and the game at /play.</summary>
        private static string SocketOf(string address)
        {
            address = address.Trim().TrimEnd('/');
            return address.EndsWith("/play", StringComparison.Ordinal) ? address : address + "/play";
        }

        private static int Play(IDialer dialer, string name)
        {
            using var stop = new ManualResetEventSlim();
            Console.CancelKeyPress += (_, press) =>
            {
                press.Cancel = true;
                stop.Set();
            };

            var config = new ClientConfig { Credentials = Encoding.UTF8.GetBytes(name), PredictionTolerance = 1e-6 };
            using var client = new NetworkClient(GameSchema.Create(), config);
            client.Predict<Player, PlayerInput>(Rules.Step, new Bot(client).Controls);
            client.RegisterHandler<Line>(line => Console.WriteLine(line.Name.Length > 0 ? $"{line.Name}: {line.Text}" : line.Text));
            client.Interrupted += error => Console.WriteLine($"Reconnecting after: {error}");
            client.OnLocalPlayer<Player>((me, started) =>
            {
                if (started)
                {
                    Console.WriteLine($"Playing as {me.Name}, for {(me.Team == Rules.Blue ? "Blue" : "Red")}. Ctrl-C leaves.");
                    client.Send(new Say { Text = "Hello from C#!" });
                }
            });
            client.OnCorrection<Player>((_, correction) =>
            {
                if (correction.Cause == CorrectionCause.Mispredicted)
                {
                    Console.WriteLine($"Mispredicted by {correction.Distance}: Rules.Step differs from the server's step.");
                }
            });

            client.Connect(dialer);
            while (client.Error == null && !stop.Wait(15))
            {
                client.Tick();
            }
            if (client.Error == null || client.Error.Reason == CloseReason.Shutdown)
            {
                return 0;
            }
            Console.Error.WriteLine(client.Error);
            if (client.Error.Reason is CloseReason.Network or CloseReason.Timeout)
            {
                Console.Error.WriteLine("Is the arena running? Start it with: go run ./examples/arena");
            }
            return 1;
        }
    }
}
