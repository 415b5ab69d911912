#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>All that a client holds because a server has admitted it.</summary>
    internal sealed partial class World
    {
        public readonly Geometry Geometry;

        private readonly Dictionary<ulong, Replica> replicas = new();

        /// <summary>Null when out of date. It is never changed once it is made.</summary>
        private Replica[]? sorted;

        public World(NetworkClient client, Session session, Welcome welcome)
        {
            (Client, Session, Tick, Scene) = (client, session, welcome.Tick, welcome.Scene);
            Geometry = new Geometry(welcome.Plane, welcome.Quantum);
            Clock = new DrawClock(welcome.TickRate, welcome.Tick, client.Config);
            Events = new EventQueue(this);
            Drawing = new Drawing(this);
            Spaces = new Spaces(this);
            Writes = new OwnerWrites(this);
            Prediction = new Prediction(this);
            Timeline = client.Config.Timeline ? new Timeline(this) : null;
            FieldTracker = client.Schema.Types.Any(type => type.Interpolates) ? new FieldTracker(this) : null;
        }

        public NetworkClient Client { get; }

        public Session Session { get; }

        public DrawClock Clock { get; }

        public EventQueue Events { get; }

        public Drawing Drawing { get; }

        public Spaces Spaces { get; }

        public OwnerWrites Writes { get; }

        public Prediction Prediction { get; }

        public Timeline? Timeline { get; }

        /// <summary>Null unless some type has interpolated fields.</summary>
        public FieldTracker? FieldTracker { get; }

        /// <summary>That of the latest frame, or of the one that a timeline is applying.</summary>
        public ulong Tick { get; set; }

        public string Scene { get; private set; }

        /// <summary>What the scene's own ready quotes.</summary>
        public ulong SceneCounter { get; private set; }

        /// <summary>What any other ready quotes.</summary>
        public ulong ReadyCounter { get; private set; }

        public Replica? Player { get; private set; }

        public int PendingSpawns { get; set; }

        public int Count => replicas.Count;

        /// <summary>Returns the replica of an object that the game has.</summary>
        public Replica? Find(ulong id) => replicas.TryGetValue(id, out Replica? replica) ? replica : null;

        /// <summary>Returns the replica of an object that the game has, or had until this frame.</summary>
        public Replica? Held(ulong id) => Find(id) ?? Events.Left(id);

        /// <summary>Returns the replica of an object that the client holds as of the latest frame.</summary>
        public Replica? Latest(ulong id) => Timeline != null ? Timeline.Arrivals.Find(id) : Held(id);

        public Replica[] InOrder()
        {
            if (sorted == null)
            {
                sorted = replicas.Values.ToArray();
                Array.Sort(sorted, Replica.ByNetId);
            }
            return sorted;
        }

        /// <summary>Applies a frame on arrival, and runs its callbacks.</summary>
        public void Take(Frame frame)
        {
            if (frame.Has(Section.Pending))
            {
                PendingSpawns = frame.Status.Pending;
            }

            Apply(frame);
            FieldTracker?.TrackChanges(frame.Changes);
            FieldTracker?.TrackNewFields(frame);
            Prediction.BeforeCallbacks(frame);
            Events.Dispatch();
            if (frame.Spawns.Count > 0)
            {
                Session.HandleEarlyCalls();
            }

            Prediction.AfterCallbacks();
        }

        /// <summary>Moves the drawn moment on.</summary>
        public void Advance(long now)
        {
            Clock.Advance(now, Tick);
            Spaces.EnterDue();
            Timeline?.PlayUntil(Clock.Moment);
        }

        /// <summary>Despawns everything, in place of what is left of the frame at hand.</summary>
        public void WindUp()
        {
            Events.Abandon();
            DropAll(Departure.Disconnected);
            Events.Dispatch();
        }

        private void Drop(Replica replica, Departure why)
        {
            replicas.Remove(replica.Id);
            (replica.Gone, replica.Departure, sorted) = (true, why, null);
            if (Player == replica)
            {
                Player = null;
            }

            replica.Entity.LeaveFamily();
            Events.Leave(replica);
        }

        private void DropAll(Departure why)
        {
            foreach (Replica replica in InOrder())
            {
                Drop(replica, why);
            }
        }
    }
}
