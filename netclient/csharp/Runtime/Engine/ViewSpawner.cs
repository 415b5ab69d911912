#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Kagami.Engine
{
    /// <summary>
    /// Makes a view from a prefab for each object that spawns, and destroys it at the despawn. A type with no prefab
    /// gets no view. Create it before the client connects. An engine supplies the four abstract methods.
    /// </summary>
    public abstract class ViewSpawner<TPrefab, TView>
        where TPrefab : class
        where TView : class
    {
        private readonly NetworkClient client;
        private readonly Dictionary<string, TPrefab> prefabs = new Dictionary<string, TPrefab>();
        private readonly Dictionary<NetworkIdentity, (TView View, INetworkBehaviour[] Behaviours)> views =
            new Dictionary<NetworkIdentity, (TView, INetworkBehaviour[])>();

        protected ViewSpawner(NetworkClient client)
        {
            this.client = client;
            client.OnSpawn<NetworkIdentity>(Spawn);
            client.OnAuthority<NetworkIdentity>((identity, owned) => Tell(identity, owned, (behaviour, value) => behaviour.OnAuthority(value)));
            client.OnLocalPlayer<NetworkIdentity>((identity, local) => Tell(identity, local, (behaviour, value) => behaviour.OnLocalPlayer(value)));
            client.OnDespawn<NetworkIdentity>(Despawn);
        }

        /// <summary>Sets the prefab of a type, by the name that the server has registered it under.</summary>
        /// <exception cref="ArgumentException">The schema has no such type, the type has a prefab already, or the prefab is missing.</exception>
        public void AddPrefab(string typeName, TPrefab? prefab)
        {
            string[] names = client.Schema.Types.Select(type => type.Name).ToArray();
            string name = names.Contains(typeName) ? typeName : typeName.Trim();
            string? fault = !names.Contains(name) ? $"is not in the schema, whose types are {string.Join(", ", names.Select(Json.Quote))}"
                : prefab == null || !Exists(prefab) ? "is listed with no prefab"
                : !prefabs.TryAdd(name, prefab) ? "has two prefabs"
                : null;
            if (fault != null)
            {
                throw new ArgumentException($"The type {Json.Quote(typeName)} {fault}.");
            }
        }

        /// <summary>Returns null for an object with no view, or whose view the engine has destroyed.</summary>
        public TView? ViewOf(NetworkIdentity? identity) =>
            identity != null && views.TryGetValue(identity, out var its) && Exists(its.View) ? its.View : null;

        /// <summary>Sends an RPC to each behaviour of a class in its object's view.</summary>
        /// <exception cref="InvalidOperationException">The RPC has a handler for all objects already.</exception>
        public void RegisterRpc<TBehaviour, TMessage>(Action<TBehaviour, TMessage> handler)
            where TBehaviour : INetworkBehaviour
            where TMessage : INetworkMessage
        {
            Action<INetworkBehaviour, TMessage> deliver = (behaviour, message) =>
            {
                if (behaviour is TBehaviour wanted)
                {
                    handler(wanted, message);
                }
            };
            client.RegisterRpc<NetworkIdentity, TMessage>((identity, message) => Tell(identity, message, deliver));
        }

        protected abstract TView Instantiate(TPrefab prefab, NetworkIdentity identity);

        /// <summary>It is asked once, straight after <see cref="Instantiate"/>.</summary>
        protected abstract INetworkBehaviour[] BehavioursOf(TView view);

        /// <summary>Whether the engine still has a prefab, a view or a behaviour. Loading a scene can destroy them.</summary>
        protected abstract bool Exists(object engineObject);

        protected abstract void Destroy(TView view);

        private void Spawn(NetworkIdentity identity)
        {
            if (prefabs.TryGetValue(identity.TypeName, out TPrefab? prefab))
            {
                TView view = Instantiate(prefab, identity);
                views.Add(identity, (view, BehavioursOf(view)));
                Tell(identity, identity, (behaviour, spawned) => behaviour.OnSpawn(spawned));
            }
        }

        private void Despawn(NetworkIdentity identity, Departure why)
        {
            Tell(identity, why, (behaviour, value) => behaviour.OnDespawn(value));
            if (views.Remove(identity, out var its) && Exists(its.View))
            {
                Destroy(its.View);
            }
        }

        /// <summary>A behaviour that throws does not keep the others from hearing. The client's tick throws it afterwards.</summary>
        private void Tell<T>(NetworkIdentity identity, T value, Action<INetworkBehaviour, T> call)
        {
            foreach (INetworkBehaviour behaviour in views.TryGetValue(identity, out var its) ? its.Behaviours : Array.Empty<INetworkBehaviour>())
            {
                if (Exists(behaviour))
                {
                    client.Callbacks.Run(call, behaviour, value);
                }
            }
        }
    }
}
