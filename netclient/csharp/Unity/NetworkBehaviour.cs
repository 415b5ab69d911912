#nullable enable
using System;
using Kagami.Engine;
using UnityEngine;

namespace Kagami.Unity
{
    /// <summary>A script on the prefab of a generated class. Its callbacks run after Awake and OnEnable, and before Start.</summary>
    public abstract class NetworkBehaviour<T> : MonoBehaviour, INetworkBehaviour where T : NetworkIdentity
    {
        /// <summary>The network object, with its synced fields. It is null before <see cref="OnStartClient"/>.</summary>
        public T NetIdentity { get; private set; } = null!;

        public bool IsOwned => NetIdentity?.IsOwned ?? false;

        public bool IsLocalPlayer => NetIdentity?.IsLocalPlayer ?? false;

        public virtual void OnStartClient() { }

        public virtual void OnStopClient() { }

        public virtual void OnStartAuthority() { }

        public virtual void OnStopAuthority() { }

        public virtual void OnStartLocalPlayer() { }

        public virtual void OnStopLocalPlayer() { }

        void INetworkBehaviour.OnSpawn(NetworkIdentity identity)
        {
            NetIdentity = identity as T
                ?? throw new InvalidOperationException($"{GetType().Name} is for a {typeof(T).Name}, but is on the prefab of {identity}.");
            OnStartClient();
        }

        void INetworkBehaviour.OnAuthority(bool owned) => Run(owned ? OnStartAuthority : (Action)OnStopAuthority);

        void INetworkBehaviour.OnLocalPlayer(bool isLocalPlayer) => Run(isLocalPlayer ? OnStartLocalPlayer : (Action)OnStopLocalPlayer);

        void INetworkBehaviour.OnDespawn(Departure why) => Run(OnStopClient);

        private void Run(Action callback)
        {
            if (NetIdentity != null)
            {
                callback();
            }
        }
    }
}
