#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>What the callbacks are to hear of the frame that has been applied, and the order in which they do.</summary>
    internal sealed class EventQueue
    {
        private readonly World world;
        private readonly RefList<Replica> leaving = new();
        private readonly RefList<Replica> arriving = new();

        /// <summary>Those whose owner, or whose being the player, may have changed.</summary>
        private readonly RefList<Replica> reassigned = new();
        private readonly RefList<SyncField> hooked = new();
        private readonly RefList<(Call Call, Replica? Target)> calls = new();

        /// <summary>To objects that leave.</summary>
        private readonly RefList<(Call Call, Replica Target, int Order)> lastCalls = new();
        private Dictionary<ulong, Replica> left = new();
        private Replica? oldPlayer;

        public EventQueue(World world) => this.world = world;

        public bool SceneChanged { get; set; }

        private NetworkClient Client => world.Client;

        public Replica? Left(ulong id) => left.TryGetValue(id, out Replica? replica) ? replica : null;

        public void Leave(Replica replica) => leaving.Add(left[replica.Id] = replica);

        public void Arrive(Replica replica) => arriving.Add(replica);

        public void Reassign(Replica replica) => reassigned.Add(replica);

        public void ChangePlayer(Replica? old, Replica? player)
        {
            oldPlayer = old;
            if (player != null)
            {
                Reassign(player);
            }
        }

        public void QueueHooks(SyncField field) => hooked.Add(field);

        /// <summary>Returns false for an RPC whose object the client does not hold.</summary>
        public bool QueueCall(in Call call)
        {
            Replica? target = call.Form == CallForm.Object ? world.Held(call.Target) : null;
            if (target == null && call.Form == CallForm.Object)
            {
                return false;
            }

            if (target is { Identity: null })
            {
                return true; // of a type that the client lacks
            }

            if (target is { Gone: true })
            {
                lastCalls.Add((call, target, lastCalls.Count));
            }
            else
            {
                calls.Add((call, target));
            }

            return true;
        }

        /// <summary>Drops all of a frame but its departures, which the callbacks must still hear of.</summary>
        public void Abandon()
        {
            arriving.Clear();
            reassigned.Clear();
            hooked.Clear();
            calls.Clear();
            lastCalls.Clear();
            (oldPlayer, SceneChanged) = (null, false);
        }

        public void Dispatch()
        {
            hooked.Sort((a, b) => a.Owner.NetId != b.Owner.NetId ? a.Owner.NetId.CompareTo(b.Owner.NetId) : a.Index - b.Index);
            DispatchDepartures();
            if (oldPlayer != null && oldPlayer != world.Player)
            {
                DispatchPlayer(oldPlayer, false);
            }

            if (SceneChanged)
            {
                DispatchScene();
            }

            DispatchArrivals();
            reassigned.Sort((a, b) => Replica.ByNetId(a, b));
            foreach (Replica replica in reassigned)
            {
                DispatchOwnership(replica);
            }

            foreach (SyncField field in hooked)
            {
                field.RunHooks(Client.Callbacks);
            }

            foreach ((Call call, Replica? target) in calls)
            {
                world.Session.DispatchCall(call, target?.Identity);
            }

            if (left.Count > 64)
            {
                left = new Dictionary<ulong, Replica>(); // clearing costs as much as it ever held
            }

            left.Clear();
            leaving.Clear();
            Abandon();
        }

        public void DispatchScene()
        {
            ulong counter = world.SceneCounter;
            Action ready = () => world.Session.SendReady(counter);
            Client.Callbacks.Raise(Client.SceneListeners, world.Scene, ready);
            if (!Client.Config.ManualReady)
            {
                ready();
            }
        }

        private void DispatchDepartures()
        {
            leaving.Sort((a, b) => Replica.ByNetId(a, b));
            lastCalls.Sort((a, b) => a.Target != b.Target ? Replica.ByNetId(a.Target, b.Target) : a.Order - b.Order);
            int hook = 0, call = 0;
            foreach (Replica replica in leaving)
            {
                for (; hook < hooked.Count && hooked[hook].Owner.NetId <= replica.Id; hook++)
                {
                    if (hooked[hook].Owner == replica.Identity)
                    {
                        hooked[hook].RunHooks(Client.Callbacks);
                    }
                }
                for (; call < lastCalls.Count && lastCalls[call].Target == replica; call++)
                {
                    world.Session.DispatchCall(lastCalls[call].Call, replica.Identity);
                }

                if (replica.Identity != null)
                {
                    DispatchDespawn(replica, replica.Identity);
                }
            }
        }

        private void DispatchDespawn(Replica replica, NetworkIdentity identity)
        {
            DispatchPlayer(replica, false);
            replica.Access = Access.None;
            DispatchAuthority(replica);
            (replica.Detached, replica.Entity.LocallyOwned) = (true, false);
            replica.Entity.LeaveFamily();
            foreach (SyncField field in identity.SyncFields)
            {
                field.Detach();
            }

            if (replica.Dispatched.Spawn)
            {
                Client.DespawnEvent.Raise(Client.Callbacks, replica, replica.Departure);
            }

            identity.Replica = null;
        }

        private void DispatchArrivals()
        {
            arriving.Sort((a, b) => Replica.ByNetId(a, b));
            Replica? player = null;
            foreach (Replica replica in arriving)
            {
                if (replica == world.Player)
                {
                    player = replica;
                }
                else
                {
                    DispatchSpawn(replica);
                }
            }
            if (player != null)
            {
                DispatchSpawn(player);
            }
        }

        private void DispatchSpawn(Replica replica)
        {
            replica.Dispatched.Spawn = true;
            Client.SpawnEvent.Raise(Client.Callbacks, replica, true);
            DispatchOwnership(replica);
        }

        /// <summary>Brings the callbacks up to date on whether an object is owned, and is the player.</summary>
        private void DispatchOwnership(Replica replica)
        {
            if (!replica.Dispatched.Spawn || replica.Gone)
            {
                return;
            }

            DispatchAuthority(replica);
            DispatchPlayer(replica, replica == world.Player);
        }

        private void DispatchAuthority(Replica replica)
        {
            if (replica.Dispatched.Owned != replica.Owned)
            {
                Client.AuthorityEvent.Raise(Client.Callbacks, replica, replica.Dispatched.Owned = replica.Owned);
            }
        }

        private void DispatchPlayer(Replica replica, bool isPlayer)
        {
            if (replica.Dispatched.Player != isPlayer)
            {
                Client.LocalPlayerEvent.Raise(Client.Callbacks, replica, replica.Dispatched.Player = isPlayer);
            }
        }
    }
}
