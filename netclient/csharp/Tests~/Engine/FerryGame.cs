using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Engine;
using Kagami.Tests.Ferries;

namespace Kagami.Tests.Engines
{
    /// <summary>The least engine that there can be, with Godot's axes and single precision, connected to a Go server.</summary>
    internal sealed class FerryGame : ViewSpawner<string, FerryGame.View>, IDisposable
    {
        private readonly GoProgram server = new GoProgram("internal/testing/csharp/ferry");
        private Report? report;

        public FerryGame(params string[] types) : this(new NetworkClient(GameSchema.Create()), types) { }

        private FerryGame(NetworkClient client, string[] types) : base(client)
        {
            Client = client;
            Array.ForEach(types, type => AddPrefab(type, type));
            RegisterRpc<View, Report>((view, sent) => report = sent);
        }

        public NetworkClient Client { get; }
        public List<View> Views { get; } = new List<View>();
        public List<string> Events { get; } = new List<string>();

        /// <summary>A behaviour to put ahead of each view's own.</summary>
        public INetworkBehaviour? Extra { get; set; }

        public View Sailor => ViewOf(Client.LocalPlayer)!;
        public View Ferry => ViewOf(Client.Objects<Ferry>().Single())!;

        public FerryGame Join()
        {
            Client.Connect(new TcpDialer(server.ReadLine()));
            Until(() => Client.LocalPlayer != null, "the player");
            return this;
        }

        public void Frame()
        {
            Client.Tick();
            for (int i = 0; i < Views.Count; i++)
            {
                Views[i].Update();
            }
        }

        public void Until(Func<bool> done, string what) => Assert.Eventually(
            () =>
            {
                Frame();
                return done();
            },
            what);

        public void Play(int ticks)
        {
            ulong end = Client.TickNumber + (ulong)ticks;
            Until(() => Client.TickNumber >= end, "the server's ticks");
        }

        public Report Order(string what)
        {
            report = null;
            Client.LocalPlayer!.Command(new Order { What = what });
            Until(() => report != null, "the report");
            return (Report)report!;
        }

        public void Dispose()
        {
            Client.Dispose();
            server.Dispose();
        }

        protected override View Instantiate(string prefab, NetworkIdentity identity)
        {
            Views.Add(new View(text => Events.Add($"{prefab} {text}")));
            return Views.Last();
        }

        protected override INetworkBehaviour[] BehavioursOf(View view) => Extra == null ? new[] { view } : new[] { Extra, view };

        protected override bool Exists(object engineObject) => engineObject is not View { Destroyed: true };

        protected override void Destroy(View view) => view.Destroy();

        internal sealed class View : INetworkBehaviour
        {
            private readonly Action<string> log;
            private TransformSync? sync;

            public View(Action<string> log) => this.log = log;

            public Vec3 Position { get; private set; }
            public Quat Rotation { get; private set; }
            public int Writes { get; private set; }
            public bool Destroyed { get; private set; }

            public void Place(Vec3 p, Quat q) =>
                (Position, Rotation) = (new Vec3((float)p.X, (float)p.Y, (float)p.Z), new Quat((float)q.X, (float)q.Y, (float)q.Z, (float)q.W));

            public void Update()
            {
                sync!.Report(Position, Rotation);
                if (sync.TryFollow(out Vec3 position, out Quat rotation))
                {
                    Place(position, rotation);
                    Writes++;
                }
            }

            public void Destroy()
            {
                Destroyed = true;
                log("destroyed");
            }

            public void OnSpawn(NetworkIdentity identity)
            {
                sync = new TransformSync(identity, Axes.Godot3D);
                log("spawn");
            }

            public void OnAuthority(bool owned) => log($"owned {owned}");

            public void OnLocalPlayer(bool isLocalPlayer) => log($"player {isLocalPlayer}");

            public void OnDespawn(Departure why) => log($"despawn {why}");
        }
    }
}
