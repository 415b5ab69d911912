#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>Makes a client's inputs, runs their steps, and reconciles the results with the server's.</summary>
    internal sealed class Prediction
    {
        private readonly World world;
        private readonly InputClock clock;
        private readonly List<Predicted> objects = new();

        /// <summary>Those that the server has yet to consume, oldest first. Each is a tick's netIds and values, as they travel.</summary>
        private readonly RefList<WireWriter> inputs = new();
        private readonly Stack<WireWriter> spare = new();
        private readonly WireWriter sampled = new();

        /// <summary>How many of the client's predictors the server was told of.</summary>
        private int declared;

        /// <summary>When the clock last advanced. Null if it has just started.</summary>
        private long? advanced;

        /// <summary>Some object is unsettled by the frame at hand.</summary>
        private bool reconciling;

        public Prediction(World world) => (this.world, clock) = (world, new InputClock(world.Clock.Rate));

        /// <summary>The object whose step is running.</summary>
        public Replica? Stepping { get; private set; }

        public bool Replaying { get; private set; }

        /// <summary>How much of the latest input's tick has passed.</summary>
        public double Fraction => clock.Fraction;

        /// <summary>Makes and runs the inputs that are due.</summary>
        public void Advance(long now)
        {
            while (declared < world.Client.Predictors.Count)
            {
                Declare(world.Client.Predictors[declared++]);
            }

            if (objects.Count == 0)
            {
                return;
            }

            long elapsed = Math.Max(0, now - (advanced ?? now));
            advanced = now;
            for (int due = clock.Advance(world.Clock.Ticks(elapsed)); due > 0 && world.Session.Reason == null; due--)
            {
                MakeInput();
            }
        }

        /// <summary>Tells the target of a transfer what the source was told.</summary>
        public void DeclareAgain()
        {
            for (int i = 0; i < declared; i++)
            {
                Declare(world.Client.Predictors[i]);
            }
        }

        /// <summary>
        /// Compares the predictions with a frame that has been applied. A correction is replayed before the frame's callbacks,
        /// so that they see it, and again after them, since they may tell the step of what caused it.
        /// </summary>
        public void BeforeCallbacks(Frame frame)
        {
            for (int i = 0; i < objects.Count; i++)
            {
                if (objects[i].Replica is { Owned: true, Gone: false })
                {
                    continue;
                }

                objects[i].Stop();
                objects.RemoveAt(i--);
            }
            if (frame.Has(Section.Prediction))
            {
                Acknowledge(frame.Status.Ack);
                foreach (ExactState exact in frame.Status.ExactStates)
                {
                    Find(exact.Id).TakeExact(exact, inputs.Count);
                }
            }
            foreach (Predicted predicted in objects)
            {
                predicted.FollowSpace();
            }

            foreach (Predicted predicted in objects)
            {
                reconciling |= predicted.Unsettled;
                predicted.Replay(inputs, ready: predicted.Replica.Dispatched.Owned);
            }
        }

        public void AfterCallbacks()
        {
            if (!reconciling)
            {
                return;
            }

            reconciling = false;
            foreach (Predicted predicted in objects)
            {
                predicted.Replay(inputs, ready: true);
            }

            world.Events.Dispatch();
            foreach (Predicted predicted in objects)
            {
                predicted.DispatchCorrection();
            }
        }

        /// <summary>Lets the game's step write what is predicted of an object.</summary>
        public void RunStep(Predicted predicted, WireWriter tick, bool replay)
        {
            (Stepping, Replaying) = (predicted.Replica, replay);
            try
            {
                predicted.Predictor.Step(
                    Stepping.Identity!, InputOf(Stepping.Id, tick), (double)world.Clock.TickLength / Nanoseconds.Second);
            }
            catch (Exception exception)
            {
                world.Client.Callbacks.Keep(exception);
            }
            (Stepping, Replaying) = (null, false);
        }

        private static ArraySegment<byte> InputOf(ulong id, WireWriter tick)
        {
            for (var reader = new WireReader(tick.Written); reader.More;)
            {
                (ulong whose, ArraySegment<byte> values) = (reader.Uvarint(), reader.Bytes());
                if (whose == id)
                {
                    return values;
                }
            }
            return default;
        }

        private void Declare(Predictor predictor)
        {
            int index = Array.FindIndex(world.Session.Binding.Types, type => type.Local == predictor.Type);
            if (index >= 0)
            {
                world.Session.Transmit(
                    Channel.Reliable, sampled.Begin(ClientPayload.Predict).Uvarint((ulong)index).Raw(predictor.Layout).Written);
            }
        }

        /// <summary>Plays one tick. The input goes before the steps, so that their calls follow it.</summary>
        private void MakeInput()
        {
            WireWriter tick = spare.TryPop(out WireWriter? used) ? used.Clear() : new WireWriter();
            foreach (Predicted predicted in objects)
            {
                try
                {
                    predicted.Predictor.Sample(predicted.Replica.Identity!, sampled.Clear());
                    if (sampled.Length > 0)
                    {
                        tick.Uvarint(predicted.Replica.Id).Bytes(sampled.Written);
                    }
                }
                catch (Exception exception)
                {
                    world.Client.Callbacks.Keep(exception);
                }
            }
            world.Writes.Send();
            inputs.Add(tick);
            world.Session.Transmit(Channel.Reliable, world.Session.BeginStamped(ClientPayload.Input).Raw(tick.Written).Written);
            foreach (Predicted predicted in objects)
            {
                if (predicted.Replica.Predicted != null)
                {
                    predicted.Advance(tick);
                }
            }
            world.Events.Dispatch();
        }

        private void Acknowledge(InputAck ack)
        {
            if (declared == 0)
            {
                throw Faults.Malformed("a frame acknowledges inputs, but the client predicts nothing");
            }

            clock.Acknowledge(ack);
            for (int i = 0; i < ack.Consumed; i++)
            {
                spare.Push(inputs[i]);
            }

            inputs.RemoveFirst(ack.Consumed);
            foreach (Predicted predicted in objects)
            {
                predicted.Consume(ack.Consumed);
            }
        }

        /// <summary>Returns the object of an exact state, and starts to predict it if that is its first.</summary>
        private Predicted Find(ulong id)
        {
            if (world.Find(id) is not { Owned: true } replica || world.Client.PredictorOf(replica.Bound.Local) is not Predictor predictor)
            {
                throw Faults.Malformed($"a frame has an exact state of object {id}, which the client cannot predict");
            }
            foreach (Predicted predicted in objects)
            {
                if (predicted.Replica == replica)
                {
                    return predicted;
                }
            }
            if (objects.Count == Protocol.MaxPredicted)
            {
                throw Faults.Malformed($"a frame has the client predict over {Protocol.MaxPredicted} objects");
            }

            if (objects.Count == 0)
            {
                advanced = null;
                clock.Start();
            }
            objects.Add(new Predicted(replica, predictor));
            return objects[^1];
        }
    }
}
