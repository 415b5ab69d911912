using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Kagami.Rooms;
using Manual;
using Ships;

namespace Kagami.Tests
{
    /// <summary>Runs the manual's code against a Go server.</summary>
    internal static class ManualTests
    {
        private const string Server = "internal/testing/csharp/manual";

        [Test(Seconds = 180)]
        public static void TheFirstProgramPlays()
        {
            using var server = new GoProgram(Server);
            string printed = Printed(_ => Examples.Play(server.ReadLine()));
            Assert.Equal("ship #1 has 100 hull\nship #1 has 96 hull\nconnection closed\n", printed);
        }

        [Test(Seconds = 180)]
        public static void AShipShopsAndIsPredictedExactly()
        {
            using var server = new GoProgram(Server);
            using var client = new NetworkClient(GameSchema.Create());
            var causes = new List<CorrectionCause>();
            client.OnCorrection<Ship>((_, correction) => causes.Add(correction.Cause));
            Examples.Steer(client, 0.3f, -0.7f);
            client.Connect(Dialer.For(server.ReadLine()));
            Until(client.Tick, () => client.LocalPlayer != null, "the player");

            string printed = Printed(_ =>
            {
                Finish(client.Tick, Examples.Shop(client, (Ship)client.LocalPlayer!, "rum", CancellationToken.None));
                Finish(client.Tick, Examples.Shop(client, (Ship)client.LocalPlayer!, "tea", CancellationToken.None));
            });
            Assert.Equal("Added rum at 0\npaid 3\n404: sold out\n", printed);

            Vec3 drawn = default;
            Until(client.Tick, () =>
            {
                Examples.Draw(client, (_, position, _) => drawn = position);
                return drawn.Z < -3;
            }, "the ship's voyage");
            Assert.False(causes.Contains(CorrectionCause.Mispredicted), "the two steps differ");
            Until(client.Tick, () => client.LocalPlayer!.Latest.Position.Z < -3, "the server's ship to follow");
        }

        [Test]
        public static void AClientConnectsAgainUnlessItIsTakenOver()
        {
            using Scripted s = new Scripted().Joined();
            double now = 0;
            Action update = Examples.Reconnect(s.Client, s.Network.Dialer(), () => now, new Random(1));
            s.Network.Link.End(new CloseError(CloseReason.Shutdown));
            update();
            Assert.False(s.Client.IsConnected || s.Client.IsConnecting, "it does not pause");
            now += 5;
            update();
            s.Receive(Scripted.Welcome(), Scripted.Join);
            Assert.Equal(100, s.Player.HP.Value);

            s.Network.Link.End(new CloseError(CloseReason.TakenOver));
            update();
            now += 5;
            update();
            Assert.Equal(CloseReason.TakenOver, s.Client.Error?.Reason);
        }

        [Test(Seconds = 180)]
        public static void TwoClientsMeetInARoom()
        {
            using var server = new GoProgram(Server);
            server.ReadLine();
            string lobby = server.ReadLine();
            using RoomClient first = new(GameSchema.Create()), second = new(GameSchema.Create());
            Action tick = (Action)first.Tick + second.Tick;
            string printed = Printed(soFar =>
            {
                Finish(tick, Examples.FindMatch(first, lobby));
                Finish(tick, Examples.FindMatch(second, lobby));
                Until(tick, () => Regex.Matches(soFar(), "go!").Count == 2, "the start");
            });
            Assert.Contains("2 of 2 seats are taken", printed);
            Assert.Equal("reef", second.Info!.Data["map"]);

            Task<RoomInfo> lost = second.JoinByCodeAsync("nowhere");
            Assert.Equal(LobbyReason.NotFound, Assert.Throws<LobbyException>(() => Finish(tick, lost)).Reason);
        }

        [Test(Seconds = 180)]
        public static void ACancelledRequestForASeatGivesItBack()
        {
            using var server = new GoProgram(Server);
            server.ReadLine();
            using var rooms = new RoomClient(GameSchema.Create());
            rooms.Connect(Dialer.For(server.ReadLine()));
            Finish(rooms.Tick, rooms.ListAsync());

            using var cancellation = new CancellationTokenSource();
            Task<RoomInfo> entering = rooms.CreateAsync(null, cancellation.Token);
            cancellation.Cancel();
            rooms.Tick();
            Assert.True(entering.IsCanceled, "the task is cancelled");

            // The first reply follows the seat's, and so the second request follows the seat's return.
            Finish(rooms.Tick, rooms.ListAsync());
            Task<RoomPage> page = rooms.ListAsync();
            Finish(rooms.Tick, page);
            Assert.Equal(0, page.Result.Rooms.Sum(room => room.Players), "the seats that are taken");
            Assert.False(rooms.Room.IsConnecting || rooms.Room.IsConnected, "the room is dialled");
        }

        private static void Until(Action tick, Func<bool> done, string what) => Assert.Eventually(() =>
        {
            tick();
            return done();
        }, what);

        private static void Finish(Action tick, Task task)
        {
            Until(tick, () => task.IsCompleted, "the task");
            task.GetAwaiter().GetResult();
        }

        private static string Printed(Action<Func<string>> run)
        {
            (TextWriter console, var printed) = (Console.Out, new StringWriter());
            Console.SetOut(printed);
            try
            {
                run(printed.ToString);
            }
            finally
            {
                Console.SetOut(console);
            }
            return printed.ToString();
        }
    }
}
