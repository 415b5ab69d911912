#nullable enable
using System;
using System.Threading;
using System.Threading.Tasks;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>
    /// One client's copy of a server's world. Add callbacks, connect, and call <see cref="Tick"/> once a frame. Nothing
    /// here blocks. One thread owns a client and its objects, and every callback runs and every task completes on it,
    /// inside <see cref="Tick"/> or <see cref="Disconnect"/>. It may connect again after a connection ends.
    /// </summary>
    public sealed partial class NetworkClient : IDisposable
    {
        private Hello login;

        /// <summary>Null between connections.</summary>
        private Session? session;
        private (TaskCompletionSource<bool>? Task, CancellationToken Cancellation) connecting;
        private bool disposed;

        /// <exception cref="ArgumentException">A setting is out of range.</exception>
        public NetworkClient(Schema schema, ClientConfig? config = null)
        {
            Schema = schema.Copy();
            Config = (config ?? new ClientConfig()).CheckedCopy();
            SetLogin(Config.Route, Config.Credentials.Span);
        }

        /// <summary>Why the last connection ended, or could not be made. It is null from the next connect on.</summary>
        public CloseError? Error { get; private set; }

        /// <summary>Whether the client has dialled, and awaits the server's verdict.</summary>
        public bool IsConnecting => session is { World: null, Reason: null };

        /// <summary>Whether the server has admitted the client, and the connection is open or may yet resume.</summary>
        public bool IsConnected => session is { World: not null, Reason: null };

        /// <summary>Whether the client has lost its link, and is trying to resume.</summary>
        public bool IsInterrupted => IsConnected && session!.IsInterrupted;

        /// <summary>The state of the link now. During a resume, only its silence and its backlog are set.</summary>
        public LinkQuality Quality => session?.Quality ?? default;

        /// <summary>The scene that the server last sent the client to.</summary>
        public string Scene => World?.Scene ?? "";

        public GroundPlane Plane => World?.Geometry.Plane ?? default;

        /// <summary>The server's ticks in a second, or 0 until the client is admitted.</summary>
        public int TickRate => World?.Clock.Rate ?? 0;

        /// <summary>The server's number for the tick of the latest frame.</summary>
        public ulong TickNumber => session?.ServerTick ?? 0;

        /// <summary>An estimate of the server's Time, as of the last tick. It runs smoothly, and never backwards on one server.</summary>
        public TimeSpan ServerTime => World is World world ? world.Clock.Duration(world.Clock.Server - world.Tick + TickNumber) : default;

        /// <summary>The smoothed round trip, which is 0 until it is first measured.</summary>
        public TimeSpan Rtt => Nanoseconds.ToTimeSpan(World?.Clock.Rtt ?? 0);

        /// <summary>How far behind <see cref="ServerTime"/> the moment is that <see cref="NetworkIdentity.Interpolated"/> shows.</summary>
        public TimeSpan InterpolationDelay =>
            World?.Clock is { Started: true } clock ? clock.Duration(Math.Max(0, clock.Server - clock.Moment)) : default;

        public NetworkIdentity? LocalPlayer => World?.Player?.Identity;

        /// <summary>How many objects are in view and have yet to be sent, on a server that limits spawns or bytes.</summary>
        public int PendingSpawns => World?.PendingSpawns ?? 0;

        internal Schema Schema { get; }

        internal ClientConfig Config { get; }

        internal Callbacks Callbacks { get; } = new();

        /// <summary>Callbacks may be running.</summary>
        internal bool Busy { get; private set; }

        private World? World => session?.World;

        /// <summary>Returns the object with a netId, or null if the client does not have it.</summary>
        public NetworkIdentity? Spawned(ulong netId) => World?.Find(netId)?.Identity;

        /// <summary>Returns the client's objects of a class or an interface, by netId.</summary>
        public SpawnedObjects<T> Objects<T>() where T : class => new SpawnedObjects<T>(World?.InOrder());

        /// <summary>Replaces the route and the credentials from the next connect on.</summary>
        /// <exception cref="ArgumentException">With the version they take over 32 KiB.</exception>
        public void SetLogin(string route, ReadOnlySpan<byte> credentials)
        {
            var hello = new Hello { Route = route, GameVersion = Config.Version, Credentials = credentials.ToArray() };
            int size = hello.Write(new WireWriter()).Length;
            login = size <= Protocol.MaxHelloBytes
                ? hello
                : throw new ArgumentException(
                    $"The credentials, the route and the version take {size} bytes, past {Protocol.MaxHelloBytes}.");
        }

        /// <summary>
        /// Starts to connect, and returns at once. <see cref="Connected"/> or <see cref="ConnectFailed"/> follows. The
        /// fallbacks are other ways to the same server, for when a link fails. They never drop TLS.
        /// </summary>
        /// <exception cref="InvalidOperationException">The client has a connection already.</exception>
        /// <exception cref="ArgumentException">The first dialer encrypts, and a fallback does not.</exception>
        public void Connect(IDialer dialer, params IDialer[] fallbacks) => Connect(Dialers.Checked(dialer, fallbacks));

        /// <inheritdoc cref="ConnectAsync(IDialer, IDialer[], CancellationToken)"/>
        public Task ConnectAsync(IDialer dialer, CancellationToken cancellationToken = default) =>
            ConnectAsync(dialer, Array.Empty<IDialer>(), cancellationToken);

        /// <summary>
        /// <see cref="Connect(IDialer, IDialer[])"/>, with a task that completes when the client is admitted, or fails with a
        /// <see cref="ConnectionClosedException"/>. Go on calling <see cref="Tick"/> meanwhile. Cancelling disconnects.
        /// </summary>
        public Task ConnectAsync(IDialer dialer, IDialer[] fallbacks, CancellationToken cancellationToken = default)
        {
            if (cancellationToken.IsCancellationRequested)
            {
                return Task.FromCanceled(cancellationToken);
            }

            Connect(dialer, fallbacks);
            return Admission(cancellationToken);
        }

        /// <summary>
        /// Applies what has arrived, runs the callbacks, and sends what the game has written. Without a connection it does
        /// nothing. If a callback throws, it does all the rest of its work, and then lets the exception go on.
        /// </summary>
        public void Tick()
        {
            if (Busy)
            {
                throw new InvalidOperationException("Tick was called from one of the client's callbacks.");
            }

            if (connecting.Cancellation.IsCancellationRequested)
            {
                session?.End(new CloseError(CloseReason.Closed));
            }

            Run(advance: true);
        }

        /// <summary>
        /// Ends the connection, if there is one. What was sent is still delivered, unless the client is interrupted. Every
        /// object despawns, and <see cref="Disconnected"/> is raised: at once or, from a callback, after that frame's others.
        /// </summary>
        public void Disconnect()
        {
            session?.Close();
            if (!Busy)
            {
                Run(advance: false);
            }
        }

        /// <summary>Disconnects for good.</summary>
        public void Dispose()
        {
            disposed = true;
            Disconnect();
        }

        /// <summary>
        /// Tells the server that the client can take objects: with ManualReady, and after the server's
        /// SetClientNotReady.
        /// </summary>
        /// <exception cref="InvalidOperationException">The client is not connected.</exception>
        public void Ready() => Admitted().SendReady(World!.ReadyCounter);

        internal void Connect(Dialers dialers)
        {
            if (disposed)
            {
                throw new ObjectDisposedException(nameof(NetworkClient));
            }

            if (session != null)
            {
                throw new InvalidOperationException("The client has a connection already: disconnect it first.");
            }

            (session, Error) = (new Session(this, dialers, login), null);
        }

        internal Session Admitted() => IsConnected ? session! : throw new InvalidOperationException("The client is not connected.");

        /// <summary>Returns a task for the connection that has just been started.</summary>
        internal Task Admission(CancellationToken cancellationToken)
        {
            connecting = (new TaskCompletionSource<bool>(), cancellationToken);
            return connecting.Task!.Task;
        }

        /// <summary>Completes the task of ConnectAsync, if one is waiting.</summary>
        internal void SettleConnect(CloseError? error)
        {
            (TaskCompletionSource<bool>? task, CancellationToken cancellation) = connecting;
            connecting = default;
            if (error == null)
            {
                task?.SetResult(true);
            }
            else if (cancellation.IsCancellationRequested)
            {
                task?.TrySetCanceled(cancellation);
            }
            else
            {
                task?.SetException(new ConnectionClosedException(error));
            }
        }

        private void Run(bool advance)
        {
            Busy = true;
            try
            {
                if (advance)
                {
                    session?.Advance();
                }

                // A callback for the end of a session may start and end another.
                while (session is { Reason: CloseError reason } ended)
                {
                    ended.WindUp();
                    (session, Error) = (null, reason);
                    if (ended.World == null)
                    {
                        SettleConnect(reason);
                    }

                    Callbacks.Raise(ended.World == null ? connectFailed : disconnected, reason);
                }
            }
            finally
            {
                Busy = false;
            }
            Callbacks.Rethrow();
        }
    }
}
