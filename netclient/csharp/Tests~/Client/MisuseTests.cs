using System;
using System.Collections.Generic;
using System.Linq;

namespace Kagami.Tests
{
    internal static class MisuseTests
    {
        [Test]
        public static void ASettingOutOfRangeIsNamed()
        {
            foreach ((string name, ClientConfig config) in new[] {
("ConnectTimeout", new ClientConfig { ConnectTimeout = TimeSpan.Zero }),
("RequestTimeout", new ClientConfig { RequestTimeout = TimeSpan.FromSeconds(-1) }),
("MaxObjects", new ClientConfig { MaxObjects = 0 }),
("SendQueueBytes", new ClientConfig { SendQueueBytes = -1 }),
("PredictionTolerance", new ClientConfig { PredictionTolerance = double.NaN }),
("Smoothness", new ClientConfig { Smoothness = 1.5 }),
("MinInterpolationDelay", new ClientConfig { MinInterpolationDelay = TimeSpan.FromSeconds(11) }),
(
    "MaxInterpolationDelay", new ClientConfig { MinInterpolationDelay = TimeSpan.FromSeconds(2), MaxInterpolationDelay = TimeSpan.FromSeconds(1) }),
("Extrapolation", new ClientConfig { Extrapolation = TimeSpan.FromSeconds(2) }),
("credentials", new ClientConfig { Credentials = new byte[32 << 10] }),
})
            {
                Assert.Contains(
                    name, Assert.Throws<ArgumentException>(() => new NetworkClient(new Schema(), config).Dispose(), name).Message);
            }
        }

        [Test]
        public static void ATimeOutMayBeEndless()
        {
            foreach (TimeSpan endless in new[] { TimeSpan.MaxValue, System.Threading.Timeout.InfiniteTimeSpan })
            {
                using var s = new Scripted(new ClientConfig { ConnectTimeout = endless, RequestTimeout = endless });
                s.Client.Connect(s.Network.Dialer());
                s.Network.Now += 3600 * Nanoseconds.Second;
                s.Receive();
                s.Receive(Scripted.Welcome());
                var request = s.Client.RequestAsync<Say>(new Say());
                s.Network.Now += 3600 * Nanoseconds.Second;
                s.Receive();
                Assert.False(request.IsCompleted);
            }
        }

        [Test]
        public static void ARefusedMessageLeavesTheConnection()
        {
            using var s = new Scripted();
            Assert.Contains("not connected", Assert.Throws<InvalidOperationException>(() => s.Client.Send(new Say())).Message);
            s.Joined();
            Assert.Contains(
                "accepts 256", Assert.Throws<ArgumentException>(() => s.Client.Send(new Say { Text = new string('x', 300) })).Message);
            Assert.Contains("does not know", Assert.Throws<InvalidOperationException>(() => s.Client.Send(new Unheard())).Message);
            Assert.Contains("schema", Assert.Throws<ArgumentException>(() => s.Client.Send(new Suite.Note())).Message);
            s.Client.Send<INetworkMessage>(new Say { Text = "a" });
            Assert.SequenceEqual(new[] { "040002a161" }, s.Sent);
        }

        [Test]
        public static void OnlyTheOwnerWrites()
        {
            using Scripted s = new Scripted().Joined();
            s.Receive(Scripted.Stranger);
            var stranger = (Hero)s.Client.Spawned(2)!;
            Assert.Contains("hero #2", Assert.Throws<InvalidOperationException>(() => stranger.Position = default).Message);
            Assert.Contains("Aim", Assert.Throws<InvalidOperationException>(() => stranger.Aim.Value = 1).Message);
            Assert.Throws<InvalidOperationException>(() => s.Player.HP.Value = 1);
            Assert.Throws<ArgumentOutOfRangeException>(() => s.Player.Teleport(new Vec3(double.NaN, 0, 0)));
            Assert.Throws<ArgumentOutOfRangeException>(() => s.Player.Rotation = default);
            Assert.Throws<ArgumentOutOfRangeException>(() => s.Player.Yaw = double.PositiveInfinity);
            s.Receive();
            Assert.Equal(0, s.Sent.Count, "the payloads sent");

            s.Client.Disconnect();
            stranger.Aim.Value = 1; // it is a plain object now
            Assert.Throws<InvalidOperationException>(() => stranger.Command(new Say()));
        }

        [Test]
        public static void AValueThatIsChangedInPlaceIsSentOnceItIsAssigned()
        {
            using Scripted s = new Scripted().Joined();
            SyncVar<List<int>> route = s.Player.Route;
            foreach (int[] added in new[] { new[] { 5 }, new int[0], new[] { 6 } })
            {
                route.Value.AddRange(added);
                route.Value = route.Value;
                s.Receive();
            }
            Assert.SequenceEqual(new[] { "0501040003029105", "050104000403920506" }, s.Sent);

            s.Receive("02 00 06 03 01 04 01");
            Assert.Equal(0, route.Value.Count, "the items after a correction");
        }

        [Test]
        public static void ConnectRefusesWhatCannotWork()
        {
            var s = new Scripted();
            Assert.Contains(
                "not encrypted", Assert.Throws<ArgumentException>(() => s.Client.Connect(s.Network.Dialer("tls"), s.Network.Dialer())).Message);
            s.Joined();
            Assert.Throws<InvalidOperationException>(() => s.Client.Connect(s.Network.Dialer()));
            s.Dispose();
            Assert.Throws<ObjectDisposedException>(() => s.Client.Connect(s.Network.Dialer()));
            Assert.Equal(1, s.Network.Links.Count);
        }

        [Test]
        public static void AServerThatTakesNothingIsGivenUp()
        {
            using Scripted s = new Scripted(new ClientConfig { SendQueueBytes = 1000 }).Joined();
            s.Network.Link.Queued = 1001;
            s.Client.Send(new Say());
            s.Receive();
            Assert.Equal(CloseReason.TooSlow, s.Client.Error!.Reason);
        }

        [Test]
        public static void AServerOfTheFirstReleaseIsNamed()
        {
            using var s = new Scripted();
            s.Client.Connect(s.Network.Dialer());
            s.Receive("010100" + Scripted.Welcome()[6..]);
            Assert.Equal(CloseReason.Version, s.Client.Error!.Reason);
        }

        [Test]
        public static void AServerThatIsNoLobbyFailsEachRequest()
        {
            var network = new FakeNetwork();
            using var rooms = new Rooms.RoomClient(new Schema(), network.Drives(new ClientConfig()));
            rooms.Connect(network.Dialer());
            rooms.LeaveParty();
            var joining = rooms.JoinAsync("a");
            network.Link.Deliver(FakeNetwork.Bytes(Scripted.Welcome()));
            rooms.Tick();
            Assert.Contains("does not know the message kagami.rooms.join", Assert.NotNull(joining.Exception).InnerException.Message);
        }

        [Test]
        public static void ATypeThatItsOwnerMovesCannotBePredicted()
        {
            using var client = new NetworkClient(Suite.GameSchema.Create());
            Assert.Contains(
                "sync:", Assert.Throws<ArgumentException>(() => client.Predict<Suite.Avatar, Suite.PilotInput>((_, _, _) => { }, _ => default)).Message);
            Assert.Throws<ArgumentException>(() => client.Predict<Hero, Suite.PilotInput>((_, _, _) => { }, _ => default));
        }

        [Test]
        public static void AwkwardNamesTravelAsTheyAre()
        {
            Json described = Json.Parse(Repository.Read("netclient/codegen/testdata/sample.json"));
            Schema schema = Sample.GameSchema.Create();
            foreach (Json type in described["types"].Items)
            {
                Assert.SequenceEqual(
                    type["fields"].Items.Select(field => field["name"].AsString), schema.TypeNamed(type["name"].AsString)!.Fields.Select(field => field.Name));
            }
            foreach (Json message in described["messages"].Items)
            {
                Assert.NotNull(schema.MessageNamed(message["name"].AsString));
            }
        }
    }
}
