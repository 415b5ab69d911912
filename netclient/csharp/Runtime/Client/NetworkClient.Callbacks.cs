#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Serialization;

namespace Kagami
{
    public sealed partial class NetworkClient
    {
        internal Listeners<Action> ConnectedListeners;
        internal Listeners<Action> ResumedListeners;
        internal Listeners<Action> TransferredListeners;
        internal Listeners<Action<CloseError>> InterruptedListeners;
        internal Listeners<Action<string, Action>> SceneListeners;
        private Listeners<Action<CloseError>> connectFailed;
        private Listeners<Action<CloseError>> disconnected;

        /// <summary>The server has admitted the client.</summary>
        public event Action Connected
        {
            add => ConnectedListeners.Add(value);
            remove => ConnectedListeners.Remove(value);
        }

        /// <summary>A connection has ended before the server admitted it. The handler may connect again.</summary>
        public event Action<CloseError> ConnectFailed
        {
            add => connectFailed.Add(value);
            remove => connectFailed.Remove(value);
        }

        /// <summary>A connection that was admitted has ended, and its objects have despawned. The handler may connect again.</summary>
        public event Action<CloseError> Disconnected
        {
            add => disconnected.Add(value);
            remove => disconnected.Remove(value);
        }

        /// <summary>
        /// The link has failed, on a server with a resume window. The client dials again by itself, and keeps its objects.
        /// <see cref="Resumed"/> follows, or else <see cref="Disconnected"/>.
        /// </summary>
        public event Action<CloseError> Interrupted
        {
            add => InterruptedListeners.Add(value);
            remove => InterruptedListeners.Remove(value);
        }

        /// <summary>An interruption is over. What the client has missed follows.</summary>
        public event Action Resumed
        {
            add => ResumedListeners.Add(value);
            remove => ResumedListeners.Remove(value);
        }

        /// <summary>The client has moved to another server, and has had the callbacks of its first frame.</summary>
        public event Action Transferred
        {
            add => TransferredListeners.Add(value);
            remove => TransferredListeners.Remove(value);
        }

        /// <summary>
        /// The server has sent the client to a scene. With ManualReady, call the action on the client's thread once the scene
        /// is loaded. Unlike <see cref="Ready"/> it speaks of this scene alone, and is ignored if another has come since.
        /// </summary>
        public event Action<string, Action> SceneChanged
        {
            add => SceneListeners.Add(value);
            remove => SceneListeners.Remove(value);
        }

        /// <summary>
        /// Gets what the server's login asks, and an action to call with an answer of up to 32 KiB: at once, or later on the
        /// client's thread. Without a handler, a challenge ends the connection as refused.
        /// </summary>
        public Action<byte[], Action<byte[]>>? ChallengeHandler { get; set; }

        /// <summary>
        /// Returns a dialer and any fallbacks for an address that a server sends the client to, or null to stay. The address
        /// is the server's word, so check it. A client on an encrypted link takes only dialers that encrypt.
        /// </summary>
        public Func<string, IReadOnlyList<IDialer>?>? TransferHandler { get; set; }

        internal ObjectEvent<bool> SpawnEvent { get; } = new();

        internal ObjectEvent<Departure> DespawnEvent { get; } = new();

        internal ObjectEvent<bool> AuthorityEvent { get; } = new();

        internal ObjectEvent<bool> LocalPlayerEvent { get; } = new();

        internal ObjectEvent<Correction> CorrectionEvent { get; } = new();

        internal List<Predictor> Predictors { get; } = new();

        /// <summary>
        /// Adds a callback for each object that arrives, with its state in place. Here and below, T is a generated class,
        /// an interface, or <see cref="NetworkIdentity"/> for all. Dispose of the result to remove the callback.
        /// </summary>
        public IDisposable OnSpawn<T>(Action<T> callback) where T : class
        {
            if (callback == null)
            {
                throw new ArgumentNullException(nameof(callback));
            }

            return SpawnEvent.Add<T>((spawned, _) => callback(spawned));
        }

        /// <summary>Adds a callback for each object that leaves, whatever the reason.</summary>
        public IDisposable OnDespawn<T>(Action<T, Departure> callback) where T : class => DespawnEvent.Add(callback);

        /// <summary>Adds a callback for when the client comes to own an object, and ceases to.</summary>
        public IDisposable OnAuthority<T>(Action<T, bool> callback) where T : class => AuthorityEvent.Add(callback);

        /// <summary>Adds a callback for when an object becomes the client's player, and ceases to be. The old player comes first.</summary>
        public IDisposable OnLocalPlayer<T>(Action<T, bool> callback) where T : class => LocalPlayerEvent.Add(callback);

        /// <summary>Adds a callback for each correction of a predicted object that is past the PredictionTolerance.</summary>
        public IDisposable OnCorrection<T>(Action<T, Correction> callback) where T : class => CorrectionEvent.Add(callback);

        /// <summary>
        /// Moves each object of a type that the client owns by the player's inputs, without waiting for the server, which
        /// must have the same step in netserver.Predict. Once for each of the server's ticks, <see cref="Tick"/> calls sample,
        /// sends the input, and runs step with the tick's length in seconds. The step may write the object's transform and its
        /// predicted fields. After a correction it runs again for each later input.
        /// </summary>
        public void Predict<T, TInput>(Action<T, TInput, double> step, Func<T, TInput> sample)
            where T : NetworkIdentity
            where TInput : struct, INetworkInput
        {
            ObjectType type = Schema.Types.FirstOrDefault(each => each.Prototype.GetType() == typeof(T))
                ?? throw new ArgumentException($"{typeof(T)} is not a type of this client's schema.");
            if (type.OwnerMoves)
            {
                throw new ArgumentException(
                    $"A {type.Name} cannot be predicted, since its owner moves it: take sync:\"client\" off its Identity.");
            }

            if (PredictorOf(type) != null)
            {
                throw new InvalidOperationException($"A {type.Name} is predicted already.");
            }

            Predictors.Add(new Predictor<T, TInput>(type, step, sample));
        }

        internal Predictor? PredictorOf(ObjectType? type)
        {
            foreach (Predictor predictor in Predictors)
            {
                if (predictor.Type == type)
                {
                    return predictor;
                }
            }
            return null;
        }
    }
}
