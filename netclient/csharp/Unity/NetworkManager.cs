#nullable enable
using System;
using Kagami.Engine;
using UnityEngine;

namespace Kagami.Unity
{
    /// <summary>
    /// Owns a client: connects it, ticks it before other scripts' Update, and spawns a prefab for each object.
    /// A subclass that overrides one of Unity's messages must call the base method first.
    /// </summary>
    [DefaultExecutionOrder(ExecutionOrder)]
    public abstract class NetworkManager : MonoBehaviour
    {
        internal const int ExecutionOrder = -1000;

        [SerializeField, Tooltip("host:7777 for KCP, or an address that starts with tcp://, ws:// or wss://")]
        private string networkAddress = "localhost:7777";

        [SerializeField, Tooltip("Encrypt, and check the server's certificate. A wss:// address always does.")]
        private bool tls = false;

        [SerializeField]
        private bool connectOnStart = true;

        [SerializeField, Tooltip("Go on ticking while the window has no focus.")]
        private bool runInBackground = true;

        [SerializeField]
        private SpawnPrefab[] spawnPrefabs = Array.Empty<SpawnPrefab>();

        /// <summary>It is set in Awake.</summary>
        public NetworkClient Client { get; private set; } = null!;

        /// <summary>The GameObjects of the client's objects. It is set in Awake.</summary>
        public ViewSpawner<GameObject, GameObject> Views { get; private set; } = null!;

        /// <summary>Connects to the address in the inspector.</summary>
        public void StartClient() => StartClient(networkAddress);

        /// <exception cref="FormatException">The address is malformed. The message says how to write it.</exception>
        public void StartClient(string serverAddress) => Client.Connect(CreateDialer(serverAddress));

        public void StopClient() => Client.Disconnect();

        /// <summary>Returns the generated schema.</summary>
        protected abstract Schema CreateSchema();

        protected virtual ClientConfig CreateConfig() => new ClientConfig();

        protected virtual IDialer CreateDialer(string serverAddress) =>
            Dialer.For(serverAddress, new TransportOptions { Tls = tls ? new TlsOptions() : null });

        protected virtual void Awake()
        {
            Application.runInBackground |= runInBackground;
            Client = new NetworkClient(CreateSchema(), CreateConfig());
            Client.ConnectFailed += error => Debug.LogWarning($"Kagami could not connect: {error}", this);
            Client.Disconnected += error => Debug.Log($"Kagami has disconnected: {error}", this);
            Views = new GameObjectSpawner(Client);
            foreach (SpawnPrefab entry in spawnPrefabs)
            {
                Views.AddPrefab(entry.typeName, entry.prefab);
            }
        }

        protected virtual void Start()
        {
            if (connectOnStart)
            {
                StartClient();
            }
        }

        protected virtual void Update() => Client.Tick();

        protected virtual void OnDestroy() => Client?.Dispose();

        [Serializable]
        internal sealed class SpawnPrefab
        {
            [Tooltip("The name that the server gives to identity.Register.")]
            public string typeName = "";

            public GameObject? prefab = null;
        }
    }
}
