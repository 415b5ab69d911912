#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>One object that the client predicts.</summary>
    internal sealed class Predicted
    {
        private readonly World world;

        /// <summary>The predicted fields that the server has too.</summary>
        private readonly SyncField[] fields;

        /// <summary>Its state before each input that the server has yet to consume, and after the last.</summary>
        private readonly RefList<Snapshot> states = new();
        private readonly Stack<Snapshot> spare = new();
        private readonly Snapshot beforeReplay;

        /// <summary>The parent in whose space the states are.</summary>
        private Replica? space;

        // The ends of the latest step, between which it is drawn.
        private NetworkPose from, to;
        private Components[] fromValues, toValues;

        /// <summary>The frame at hand is the first to give it an exact state.</summary>
        private bool starting = true;

        /// <summary>The first state is from the baseline, which is rounded, so the next exact state will differ.</summary>
        private bool respaced;

        /// <summary>That the callbacks have yet to hear of.</summary>
        private Correction? correction;

        public Predicted(Replica replica, Predictor predictor)
        {
            (Replica, Predictor, world) = (replica, predictor, replica.World);
            fields = TaggedFields.Where(replica.Bound.Has).ToArray();
            (fromValues, toValues, beforeReplay) = (new Components[fields.Length], new Components[fields.Length], new Snapshot(fields));
        }

        public Replica Replica { get; }

        public Predictor Predictor { get; }

        /// <summary>The frame at hand has replaced the first state.</summary>
        public bool Unsettled { get; private set; }

        /// <summary>Where to draw it: part of the way through its latest step.</summary>
        public NetworkPose Drawn => from.Towards(to, world.Prediction.Fraction);

        private IEnumerable<SyncField> TaggedFields => Replica.Identity!.SyncFields.Where(field => field.Is(SyncOptions.Predicted));

        /// <summary>Returns whether its states hold the fields that they would with another server's type.</summary>
        public bool Fits(BoundType type) => TaggedFields.Where(type.Has).SequenceEqual(fields);

        /// <summary>Returns whether a teleport has led to any of its states from an index on.</summary>
        public bool Teleports(int start)
        {
            for (int i = start; i < states.Count; i++)
            {
                if (states[i].Teleport)
                {
                    return true;
                }
            }
            return false;
        }

        public bool TryDraw(SyncField field, out Components drawn)
        {
            int i = Array.IndexOf(fields, field);
            drawn = i < 0 ? default : fromValues[i].Towards(toValues[i], world.Prediction.Fraction, field.Layout.Kind);
            return i >= 0;
        }

        public void Consume(int inputs)
        {
            for (int i = 0; i < inputs; i++)
            {
                spare.Push(states[i]);
            }

            states.RemoveFirst(inputs);
        }

        /// <summary>Runs the step for a new input.</summary>
        public void Advance(WireWriter inputs)
        {
            Snapshot before = states.Last;
            Step(inputs, replay: false);
            before.AnnounceChanges();
        }

        /// <summary>Checks the prediction against the server's state after the consumed inputs, with so many still to come.</summary>
        public void TakeExact(in ExactState exact, int pendingInputs)
        {
            Snapshot truth = NewSnapshot().Save(PoseOf(exact), (exact.Causes & Causes.Teleport) != 0, baselines: true);
            CorrectionCause cause = CauseOf(exact);
            if ((respaced || space != Replica.Parent) && cause < CorrectionCause.ChangedByServer)
            {
                cause = CorrectionCause.ChangedByServer;
            }

            respaced = false;
            if (states.Count == 0)
            {
                while (states.Count <= pendingInputs)
                {
                    states.Add(NewSnapshot().Save(default));
                }
            }
            else if (space != Replica.Parent)
            {
                correction = new Correction(cause, (InWorld(Replica.Parent, truth) - InWorld(space, states[0])).Length);
            }
            else if (truth.Within(states[0], 0))
            {
                spare.Push(truth);
                return;
            }
            else if (!truth.Within(states[0], world.Client.Config.PredictionTolerance))
            {
                correction = new Correction(cause, (truth.Pose.Position - states[0].Pose.Position).Length);
            }
            spare.Push(states[0]);
            (states[0], space, Unsettled) = (truth, Replica.Parent, true);
        }

        /// <summary>
        /// Starts afresh from the baseline if a frame without an exact state has changed its space, as one that catches
        /// up may.
        /// </summary>
        public void FollowSpace()
        {
            if (space == Replica.Parent)
            {
                return;
            }

            (states[0].Pose, space, Unsettled) = (Replica.Entity.Baseline.PoseAt((uint)world.Tick, world.Geometry), Replica.Parent, true);
            respaced = true;
        }

        /// <summary>
        /// Takes an unsettled object to the server's state and, if the game is ready for its step, through the inputs
        /// that follow.
        /// </summary>
        public void Replay(RefList<WireWriter> inputs, bool ready)
        {
            if (!Unsettled || world.Session.Reason != null)
            {
                return;
            }

            beforeReplay.Save(default);
            bool jumps = Teleports(0);
            Blend blend = starting ? world.Drawing.BeginHandOver(Replica) : world.Drawing.BeginBlend(Replica, 0);
            if (Replica.Predicted == null)
            {
                SetPredicted(true);
            }

            for (int i = 1; i < states.Count; i++)
            {
                spare.Push(states[i]);
            }

            states.Truncate(1);
            Replica.Entity.Place(states[0].Pose);
            states[0].LoadFields();
            MoveTo(states[0]);
            CutStep();
            for (int i = 0; ready && i < inputs.Count; i++)
            {
                Step(inputs[i], replay: true);
            }

            world.Drawing.End(blend);
            if (jumps || Teleports(0))
            {
                Replica.Fade = default;
            }

            beforeReplay.AnnounceChanges();
        }

        public void DispatchCorrection()
        {
            Correction? due = correction;
            (correction, Unsettled, starting) = (null, false, false);
            if (due is Correction made)
            {
                world.Client.CorrectionEvent.Raise(world.Client.Callbacks, Replica, made);
            }
        }

        /// <summary>Gives the object back to the server's frames.</summary>
        public void Stop()
        {
            Blend blend = world.Drawing.BeginHandOver(Replica);
            SetPredicted(false);
            Replica.Entity.Follow(Replica.Entity.Baseline, (uint)world.Tick);
            world.Drawing.End(blend);
        }

        private static CorrectionCause CauseOf(in ExactState exact) =>
            (exact.Causes & Causes.Teleport) != 0 ? CorrectionCause.Teleported
            : (exact.Causes & Causes.Change) != 0 ? CorrectionCause.ChangedByServer
            : (exact.Causes & Causes.LateInputs) != 0 ? CorrectionCause.LateInputs
            : CorrectionCause.Mispredicted;

        private static Pose PoseOf(in ExactState exact)
        {
            bool tilted = exact.Tilt != default, usable = exact.Tilt.TryNormalize(out Quat tilt);
            if ((tilted && !usable) || !exact.Position.IsValid || !Orientation.IsValidYaw(exact.Yaw))
            {
                throw Faults.Malformed($"the exact state of object {exact.Id} is out of range");
            }
            return new Pose(exact.Position, tilted ? new Orientation(tilt) : new Orientation(exact.Yaw));
        }

        private Vec3 InWorld(Replica? parent, Snapshot state) =>
            (parent?.Entity.World.Compose(state.Pose, world.Geometry.Plane) ?? state.Pose).Position;

        private Snapshot NewSnapshot() => spare.TryPop(out Snapshot? snapshot) ? snapshot : new Snapshot(fields);

        /// <summary>Returns the predicted fields to their baselines, which hooks hear of, and says who writes them from now on.</summary>
        private void SetPredicted(bool predicted)
        {
            SyncField[] tagged = TaggedFields.ToArray();
            Snapshot before = new Snapshot(tagged).Save(default);
            foreach (SyncField field in tagged)
            {
                ((ISyncVar)field).Predicted = predicted;
            }

            new Snapshot(tagged).Save(default, baselines: true).LoadFields();
            before.AnnounceChanges();
            (Replica.Predicted, Replica.Entity.LocallyOwned) = (predicted ? this : null, predicted);
        }

        /// <summary>Runs one step, and keeps the state after it even if it throws.</summary>
        private void Step(WireWriter inputs, bool replay)
        {
            Entity entity = Replica.Entity;
            entity.Teleporting = false;
            world.Prediction.RunStep(this, inputs, replay);
            states.Add(NewSnapshot().Save(entity.Local, entity.Teleporting));
            MoveTo(states.Last);
        }

        private void MoveTo(Snapshot next)
        {
            (from, to, fromValues, toValues) = (to, next.Pose.Drawn(world.Geometry.Plane), toValues, fromValues);
            for (int i = 0; i < fields.Length; i++)
            {
                toValues[i] = Components.Read(fields[i].Layout.Kind, next[i]);
            }

            if (!next.Teleport)
            {
                return;
            }

            CutStep();
            Replica.Fade = default;
        }

        /// <summary>Has the object drawn at the end of its latest step, all through it.</summary>
        private void CutStep()
        {
            from = to;
            toValues.CopyTo(fromValues, 0);
        }
    }
}
