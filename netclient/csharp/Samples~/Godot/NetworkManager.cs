#nullable enable
using System.Collections.Generic;
using System.Linq;
using Godot;
using Kagami;
using Kagami.Engine;

namespace KagamiGodot
{
    /// <summary>
    /// Owns a client: connects it, ticks it before other nodes, and adds a scene as its child for each object.
    /// A subclass that overrides one of Godot's methods must call the base method first.
    /// </summary>
    public abstract partial class NetworkManager : Node
    {
        internal const int Priority = -1000;

        /// <summary>host:7777 for KCP, or an address that starts with tcp://, ws:// or wss://.</summary>
        [Export] public string NetworkAddress { get; set; } = "localhost:7777";

        [Export] public bool Tls { get; set; }

        [Export] public bool ConnectOnReady { get; set; } = true;

        /// <summary>A scene for each name that the server gives to identity.Register.</summary>
        [Export] public Godot.Collections.Dictionary<string, PackedScene> Scenes { get; set; } = new();

        /// <summary>It is set in _Ready, as is <see cref="Views"/>.</summary>
        public NetworkClient Client { get; private set; } = null!;

        public ViewSpawner<PackedScene, Node> Views { get; private set; } = null!;

        public override void _Ready()
        {
            ProcessPriority = Priority;
            ProcessMode = ProcessModeEnum.Always; // the server does not pause
            Client = new NetworkClient(CreateSchema(), CreateConfig());
            Client.ConnectFailed += error => GD.PushWarning($"Kagami could not connect: {error}");
            Client.Disconnected += error => GD.Print($"Kagami has disconnected: {error}");
            Views = new NodeSpawner(this);
            foreach (KeyValuePair<string, PackedScene> entry in Scenes)
            {
                Views.AddPrefab(entry.Key, entry.Value);
            }
            if (ConnectOnReady)
            {
                StartClient();
            }
        }

        public override void _Process(double delta) => Client.Tick();

        public override void _ExitTree() => Client.Disconnect();

        public void StartClient() => Client.Connect(CreateDialer(NetworkAddress));

        /// <summary>Returns the generated schema.</summary>
        protected abstract Schema CreateSchema();

        protected virtual ClientConfig CreateConfig() => new();

        protected virtual IDialer CreateDialer(string address) => Dialer.For(address, new TransportOptions { Tls = Tls ? new TlsOptions() : null });

        private sealed class NodeSpawner : ViewSpawner<PackedScene, Node>
        {
            private readonly Node parent;

            public NodeSpawner(NetworkManager manager) : base(manager.Client) => parent = manager;

            protected override Node Instantiate(PackedScene prefab, NetworkIdentity identity)
            {
                Node view = prefab.Instantiate();
                parent.AddChild(view);
                return view;
            }

            protected override INetworkBehaviour[] BehavioursOf(Node view) => Descend(view).OfType<INetworkBehaviour>().ToArray();

            protected override bool Exists(object engineObject) => IsInstanceValid((GodotObject)engineObject);

            protected override void Destroy(Node view) => view.QueueFree();

            private static IEnumerable<Node> Descend(Node node) => node.GetChildren().SelectMany(Descend).Prepend(node);
        }
    }
}
