using System;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Kagami;
using Kagami.Rooms;
using Ships;

namespace Manual
{
    /// <summary>The code of docs/csharp.md.</summary>
    internal static class Examples
    {
        public static void Play(string address)
        {
            using var client = new NetworkClient(GameSchema.Create());
            client.OnSpawn<Ship>(ship =>
            {
                Console.WriteLine($"{ship} has {ship.Hull} hull");
                ship.HullChanged += (before, now) => Console.WriteLine($"{ship} has {now} hull");
            });
            client.OnLocalPlayer<Ship>((ship, isLocal) =>
            {
                if (isLocal)
                {
                    ship.Motto = "Ahoy";
                    ship.Command(new Fire());
                }
            });
            client.RegisterRpc<Ship, Hit>((ship, hit) => client.Disconnect());

            client.Connect(Dialer.For(address));
            while (client.Error == null)
            {
                client.Tick(); // in an engine, once a frame
                Thread.Sleep(16);
            }
            Console.WriteLine(client.Error);
        }

        public static async Task Shop(NetworkClient client, Ship ship, string item, CancellationToken cancellation)
        {
            ship.Cargo.Changed += edit => Console.WriteLine($"{edit.Operation} {edit.New} at {edit.Key}");

            try
            {
                Receipt receipt = await client.RequestAsync<Receipt>(new Buy { Item = item }, cancellation);
                Console.WriteLine($"paid {receipt.Price}");
            }
            catch (RequestFailedException refusal)
            {
                Console.WriteLine($"{refusal.Code}: {refusal.Text}");
            }
        }

        public static void Steer(NetworkClient client, float horizontal, float vertical)
        {
            client.Predict<Ship, ShipInput>(
                step: (ship, input, seconds) => ship.Position += new Vec3(input.X, 0, input.Z) * (5 * seconds),
                sample: ship => new ShipInput { X = horizontal, Z = vertical });
        }

        public static void Draw(NetworkClient client, Action<Ship, Vec3, Quat> draw)
        {
            foreach (Ship ship in client.Objects<Ship>())
            {
                NetworkPose pose = ship.Interpolated;
                draw(ship, pose.Position, pose.Rotation);
            }
        }

        public static NetworkClient WithLogin(string token)
        {
            var config = new ClientConfig { Credentials = Encoding.UTF8.GetBytes(token) };
            var client = new NetworkClient(GameSchema.Create(), config);
            return client;
        }

        public static Action Reconnect(NetworkClient client, IDialer dialer, Func<double> clockSeconds, Random random)
        {
            double retryAt = double.PositiveInfinity;
            void RetrySoon(CloseError error)
            {
                if (error.Reason is CloseReason.Network or CloseReason.Timeout or CloseReason.Shutdown or CloseReason.Full or CloseReason.TooSlow)
                {
                    retryAt = clockSeconds() + 1 + (4 * random.NextDouble());
                }
            }
            client.ConnectFailed += RetrySoon;
            client.Disconnected += RetrySoon;

            void Update() // once a frame
            {
                client.Tick();
                if (clockSeconds() >= retryAt)
                {
                    retryAt = double.PositiveInfinity;
                    client.Connect(dialer);
                }
            }
            return Update;
        }

        public static void FollowTransfers(NetworkClient client)
        {
            client.TransferHandler = address =>
                address.EndsWith(".example.com:7777", StringComparison.Ordinal) ? new[] { new KcpDialer(address) } : null;
        }

        public static async Task FindMatch(RoomClient rooms, string address)
        {
            rooms.Room.OnSpawn<Ship>(ship => Console.WriteLine($"{ship} is here"));
            rooms.Started += () => Console.WriteLine("go!");
            await rooms.ConnectAsync(Dialer.For(address));
            RoomInfo room = await rooms.JoinOrCreateAsync(new RoomOptions { Data = { ["map"] = "reef" } });
            Console.WriteLine($"{room.Players} of {room.Seats} seats are taken");
            rooms.SetReady(true);
        }
    }
}
