#nullable enable
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>A replica's part of a timeline.</summary>
    internal sealed class Delay
    {
        /// <summary>As of the latest frame, as is the scene.</summary>
        public Baseline Baseline;
        public string Scene = "";

        /// <summary>The last tick in which a change of owner applied its frame on arrival.</summary>
        public ulong ImmediateAt;

        /// <summary>The tick of its despawn, once that has arrived.</summary>
        public ulong LeavesAt;
    }

    /// <summary>
    /// What a timeline knows as of the latest frame. Drawing needs the tick after the drawn one, so tracks are filled
    /// as frames arrive, and a replica is made then.
    /// </summary>
    internal sealed class Arrivals
    {
        private const int ReplicaBytes = 1024, FieldBytes = 128;

        private readonly World world;

        /// <summary>The objects that the client will hold.</summary>
        private readonly Dictionary<ulong, Replica> ahead = new();

        /// <summary>Those whose spawn is queued, oldest first.</summary>
        private readonly Dictionary<ulong, Queue<Replica>> unspawned = new();
        private ulong player;

        /// <summary>That of the latest player. Null until the client has had one since it entered the world.</summary>
        private string? scene;

        public Arrivals(World world) => this.world = world;

        public int Count => ahead.Count;

        public int Pending { get; private set; }

        /// <summary>About the memory of the replicas that the latest frame has made.</summary>
        public long SpawnedBytes { get; private set; }

        public Replica? Find(ulong id) => ahead.TryGetValue(id, out Replica? replica) ? replica : null;

        /// <summary>Takes from a frame what cannot wait, and returns whether the world before it is not to be drawn any more.</summary>
        public bool Take(Frame frame)
        {
            foreach (ref Update update in frame.Updates)
            {
                if (Find(update.Id) is not Replica replica)
                {
                    continue;
                }

                replica.Delay!.Baseline.Apply(update, (uint)frame.Tick);
                world.Drawing.AddKeyframe(replica, replica.Delay.Baseline, teleport: false);
            }
            foreach (ref Record change in frame.Changes)
            {
                TakeRecord(change);
            }

            world.FieldTracker?.TrackChanges(frame.Changes);
            if (frame.Has(Section.NotReady))
            {
                ahead.Clear();
                (player, scene) = (0, null);
            }
            foreach ((ulong id, _) in frame.Despawns)
            {
                if (ahead.Remove(id, out Replica? leaving))
                {
                    leaving.Delay!.LeavesAt = frame.Tick;
                }
            }
            SpawnedBytes = 0;
            foreach (ref Record spawn in frame.Spawns)
            {
                TakeRecord(spawn, refresh: !TryMake(spawn));
            }

            foreach (ref Record change in frame.Private)
            {
                TakeRecord(change);
            }

            world.FieldTracker?.TrackNewFields(frame);
            if (frame.Has(Section.Pending))
            {
                Pending = frame.Status.Pending;
            }

            world.Spaces.Settle();
            return FollowPlayer(frame) || frame.Status.CatchUp || frame.Has(Section.NotReady);
        }

        /// <summary>Returns the replica for a spawn record that is being applied.</summary>
        public Replica TakeUnspawned(ulong id)
        {
            if (!unspawned.TryGetValue(id, out Queue<Replica>? waiting))
            {
                throw Faults.Malformed($"object {id} is spawned out of turn");
            }

            if (waiting.Count == 1)
            {
                unspawned.Remove(id);
            }

            return waiting.Dequeue();
        }

        private bool TryMake(in Record spawn)
        {
            if (ahead.ContainsKey(spawn.Id))
            {
                return false;
            }

            var replica = new Replica(world, spawn.Id, world.Session.Binding.Types[spawn.Type]) { Delay = new Delay() };
            ahead.Add(spawn.Id, replica);
            unspawned.TryAdd(spawn.Id, new Queue<Replica>(1));
            unspawned[spawn.Id].Enqueue(replica);
            SpawnedBytes += ReplicaBytes + (FieldBytes * replica.Bound.Slots.Length);
            return true;
        }

        private void TakeRecord(in Record record, bool refresh = false)
        {
            if (Find(record.Id) is not Replica replica)
            {
                return;
            }

            Delay delay = replica.Delay!;
            world.Spaces.Note(replica, record);
            if (record.Has(Extras.Scene))
            {
                delay.Scene = record.Scene ?? "";
            }

            if (delay.Baseline.Apply(record))
            {
                world.Drawing.AddKeyframe(replica, delay.Baseline, refresh || record.Has(Extras.Teleport));
            }
        }

        /// <summary>
        /// Returns whether a frame gives the client its first player, or takes it to another scene. The player is immediate,
        /// and must not be shown among the objects of the place that it has left.
        /// </summary>
        private bool FollowPlayer(Frame frame)
        {
            if (frame.Has(Section.Player))
            {
                player = frame.Status.Player;
            }

            if (Find(player) is not Replica replica || scene == replica.Delay!.Scene)
            {
                return false;
            }

            scene = replica.Delay.Scene;
            return true;
        }
    }
}
