using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading.Tasks;
using Kagami.Tests.Suite;

namespace Kagami.Tests.Conformance
{
    /// <summary>Turns the conformance suite's actions into calls, and callbacks into its events.</summary>
    internal sealed partial class Driver
    {
        private readonly Func<string, IDialer> dialer;
        private readonly Action<Raw> output;
        private readonly Dictionary<string, Type> messages = new();
        private PilotInput input;
        private Action<byte[]>? answer;
        private Action? loaded;

        public Driver(ClientConfig config, bool challenges, bool withRooms, Func<string, IDialer> dialer, Action<Raw> output)
        {
            (this.dialer, this.output) = (dialer, output);
            Client = withRooms ? UseRooms(config) : new NetworkClient(GameSchema.Create(), config);
            if (challenges)
            {
                Client.ChallengeHandler = (challenge, reply) =>
                {
                    answer = reply;
                    Emit("challenge", challenge);
                };
            }
            Func<string, IReadOnlyList<IDialer>?> follow = address => address == "nowhere" ? null : new[] { dialer(address) };
            if (rooms != null)
            {
                rooms.TransferHandler = follow;
            }
            else
            {
                Client.TransferHandler = follow;
            }

            Client.Predict<Pilot, PilotInput>(Step, _ => input);
            FollowConnection();
            FollowObjects();
        }

        public NetworkClient Client { get; }

        /// <summary>The step of game.Step in Go, without its message. It returns whether the pilot boosted.</summary>
        public static bool Move(Pilot pilot, PilotInput input, double seconds)
        {
            Vec3 to = pilot.LocalPosition + new Vec3(input.MoveX * seconds, 0, input.MoveZ * seconds);
            if (to.IsValid)
            {
                pilot.LocalPosition = to;
            }

            if (input.Turn != 0)
            {
                pilot.LocalYaw = input.Turn * 0.25;
            }

            if (!input.Boost || pilot.Fuel <= 0)
            {
                return false;
            }

            pilot.Fuel -= 1;
            pilot.Charge += 0.5;
            return true;
        }

        public void Emit(params object?[] items) => output(Notation.List(items));

        public void Tick()
        {
            if (rooms != null)
            {
                rooms.Tick();
            }
            else
            {
                Client.Tick();
            }
        }

        public void Do(IReadOnlyList<Json> action)
        {
            // What these throw is a fault of the client's, and no refusal.
            switch (action[0].AsString)
            {
                case "tick":
                    Tick();
                    return;
                case "look":
                    Look();
                    return;
                case "close":
                    (rooms == null ? Client.Disconnect : new Action(rooms.Disconnect))();
                    return;
            }
            try
            {
                if (rooms == null || !ActOnRooms(rooms, action))
                {
                    Act(action);
                }
            }
            catch (Exception refusal) when (refusal is InvalidOperationException or ArgumentException)
            {
                Emit("failed");
            }
        }

        private static PropertyInfo Property(NetworkIdentity target, string field, string prefix = "") =>
            target.GetType().GetProperty(prefix + field.Replace(".", ""));

        /// <summary>Reports a task's outcome at the moment when it has one.</summary>
        private static void Report<T>(Task<T> task, Action<T> success, Action<Exception> failure) => task.ContinueWith(
            done =>
            {
                if (done.IsFaulted)
                {
                    failure(done.Exception.InnerException);
                }
                else
                {
                    success(done.Result);
                }
            },
            TaskContinuationOptions.ExecuteSynchronously);

        private void Step(Pilot pilot, PilotInput given, double seconds)
        {
            if (!Move(pilot, given, seconds))
            {
                return;
            }

            try
            {
                Client.Send(new Note { Serial = pilot.Fuel });
            }
            catch (Exception refusal) when (refusal is InvalidOperationException or ArgumentException)
            {
                // Go's driver ignores the error too.
            }
        }

        private void Act(IReadOnlyList<Json> a)
        {
            switch (a[0].AsString)
            {
                case "connect":
                    Client.Connect(Dialers(a)[0], Dialers(a)[1..]);
                    break;
                case "login":
                    Client.SetLogin(a[1].AsString, FakeNetwork.Bytes(a[2].AsString));
                    break;
                case "ready":
                    Client.Ready();
                    break;
                case "answer":
                    answer?.Invoke(FakeNetwork.Bytes(a[1].AsString));
                    break;
                case "loaded":
                    loaded?.Invoke();
                    break;
                case "send":
                    Client.Send(Message(a[1], a[2]));
                    break;
                case "request":
                    Request(a[1].AsInt);
                    break;
                case "input":
                    input =
                        new PilotInput { MoveX = (float)Notation.Double(a[1]), MoveZ = (float)Notation.Double(a[2]), Boost = a[3].AsBool, Turn = (sbyte)a[4].AsInt };
                    break;
                default:
                    ActOnObject(Client.Spawned((ulong)Notation.Long(a[1])) ?? throw new InvalidOperationException("no such object"), a);
                    break;
            }
        }

        private void ActOnObject(NetworkIdentity target, IReadOnlyList<Json> a)
        {
            switch (a[0].AsString)
            {
                case "command":
                    target.Command(Message(a[2], a[3]));
                    break;
                case "set":
                    PropertyInfo property = Property(target, a[2].AsString) ?? throw new InvalidOperationException("no such field");
                    MethodInfo setter = property.SetMethod ?? throw new InvalidOperationException("no setter");
                    setter.Invoke(
                        target, BindingFlags.DoNotWrapExceptions, null, new[] { Notation.Parse(property.PropertyType, a[3]) }, null);
                    break;
                case "move":
                    target.Position = (Vec3)Notation.Parse(typeof(Vec3), a[2])!;
                    break;
                case "teleport":
                    target.Teleport((Vec3)Notation.Parse(typeof(Vec3), a[2])!);
                    break;
                case "yaw":
                    target.Yaw = Notation.Double(a[2]);
                    break;
                case "rotate":
                    target.Rotation = (Quat)Notation.Parse(typeof(Quat), a[2])!;
                    break;
                default:
                    throw new NotSupportedException($"unknown action {a[0].AsString}");
            }
        }

        private IDialer[] Dialers(IReadOnlyList<Json> connect) => connect[1].Items.Select(name => dialer(name.AsString)).ToArray();

        private INetworkMessage Message(Json name, Json value) => (INetworkMessage)Notation.Parse(messages[name.AsString], value)!;

        private void Request(int serial) => Report(
            Client.RequestAsync<Note>(new Question { Serial = serial }),
            reply => Emit("reply", serial, reply),
            error =>
            {
                if (error is RequestFailedException failed)
                {
                    Emit("failure", serial, failed.Code, failed.Text);
                }
                else
                {
                    Emit(
                        "unanswered", serial, error switch { TimeoutException => "timeout", ConnectionClosedException => "closed", _ => "other" });
                }
            });
    }
}
