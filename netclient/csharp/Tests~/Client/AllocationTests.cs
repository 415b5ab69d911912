using System;
using System.Linq;
using Kagami.Tests.Conformance;
using Kagami.Tests.Suite;
using Kagami.Wire;

namespace Kagami.Tests
{
    internal static class AllocationTests
    {
        private const int WarmUpTicks = 600, MeasuredTicks = 240;

        [Test(Seconds = 180)]
        public static void ASteadyFrameAllocatesNothing() => Play(timeline: false);

        [Test(Seconds = 180)]
        public static void NorDoesOneOnATimeline() => Play(timeline: true);

        private static void Play(bool timeline)
        {
            using var server = new GoProgram("internal/testing/csharp/steady");
            var network = new FakeNetwork();
            var sent = new WireWriter();
            network.Sent = (_, channel, payload) => sent.Byte((byte)channel).Bytes(payload);
            using var client = new NetworkClient(GameSchema.Create(), network.Drives(new ClientConfig { Timeline = timeline }));
            var game = new Game(client);
            Action frame = game.Frame;
            client.Connect(network.Dialer());

            long allocated = 0;
            for (int tick = 0; tick < WarmUpTicks + MeasuredTicks; tick++)
            {
                if (tick == WarmUpTicks)
                {
                    (allocated, game.Hooks, game.Corrections, game.Rpcs, game.Travelled) = (0, 0, 0, 0, 0);
                }

                Exchange(server, sent, network.Link);
                for (int half = 0; half < 2; half++)
                {
                    network.Now += Nanoseconds.Second / 60;
                    allocated += Assert.Allocated(frame);
                }
            }
            Assert.True(client.IsConnected, $"the client is connected, and not {client.Error}");
            Assert.True(game.Hooks > 5 * MeasuredTicks && game.Rpcs >= MeasuredTicks
                && game.Corrections >= 4, "fields change, RPCs come, and the server corrects");
            Assert.True(game.Travelled > 100, "the rider is carried");
            Assert.Equal(0, allocated, "the bytes allocated");
        }

        private static void Exchange(GoProgram server, WireWriter sent, FakeLink link)
        {
            string line = "";
            for (var reader = new WireReader(sent.Written); reader.More;)
            {
                line += reader.Byte() + FakeNetwork.Hex(reader.Bytes()) + " ";
            }

            sent.Clear();
            server.WriteLine(line);
            foreach (string word in server.ReadLine().Split(' ').Where(word => word.Length > 0))
            {
                link.Deliver(FakeNetwork.Bytes(word[1..]), (Channel)(word[0] - '0'));
            }
        }

        /// <summary>Hooks, predicts, writes, calls and draws, as a game does.</summary>
        private sealed class Game
        {
            public int Hooks, Corrections, Rpcs;
            public double Travelled, Drawn;

            private readonly NetworkClient client;
            private int frames;
            private Vec3 rider;

            public Game(NetworkClient client)
            {
                this.client = client;
                client.OnSpawn<Walker>(walker => walker.HealthChanged += (_, _) => Hooks++);
                client.OnSpawn<Pilot>(pilot =>
                {
                    pilot.FuelChanged += (_, _) => Hooks++;
                    pilot.GazeChanged += (_, _) => Hooks++;
                });
                client.OnCorrection<Pilot>((_, _) => Corrections++);
                client.RegisterRpc<Avatar, Order>((_, _) => Rpcs++);
                client.Predict<Pilot, PilotInput>(
                    (pilot, input, seconds) => Driver.Move(pilot, input, seconds), _ => new PilotInput { MoveX = 1.5f, Boost = true, Turn = 2 });
            }

            public void Frame()
            {
                client.Tick();
                frames++;
                foreach (Avatar avatar in client.Objects<Avatar>())
                {
                    avatar.Position = new Vec3(Math.Sin(frames / 10.0), 0, 0);
                    avatar.Zoom = frames % 7;
                    avatar.Command(new Order { Serial = frames % 100 });
                }
                foreach (Pilot pilot in client.Objects<Pilot>())
                {
                    Drawn += pilot.InterpolatedCharge + pilot.InterpolatedGlow + pilot.InterpolatedGaze.X;
                }

                foreach (NetworkIdentity each in client.Objects<NetworkIdentity>())
                {
                    Vec3 position = each.Interpolated.Position;
                    if (each.Parent != null)
                    {
                        (Travelled, rider) = (Travelled + (position - rider).Length, position);
                    }
                }
                Drawn += client.Quality.Loss + client.ServerTime.TotalSeconds;
            }
        }
    }
}
