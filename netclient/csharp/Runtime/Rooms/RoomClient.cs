#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Kagami.Rooms
{
    /// <summary>
    /// Logs in to a lobby, and from there lists, creates and joins rooms. Add the game's callbacks to <see cref="Room"/>,
    /// connect, ask for a seat, and call <see cref="Tick"/> once a frame. One thread owns it. A request may be made while the
    /// login is under way. Its task completes inside a later tick, and fails with a <see cref="LobbyException"/> or as
    /// <see cref="NetworkClient.RequestAsync"/> does.
    /// </summary>
    public sealed partial class RoomClient : IDisposable
    {
        private static readonly CloseError Left = new(CloseReason.Closed);

        private readonly Callbacks callbacks = new();

        /// <summary>Requests that wait for the login.</summary>
        private readonly List<(Action<Exception?> Send, CancellationToken Cancellation)> unsent = new();

        /// <summary>For the next tick.</summary>
        private readonly Queue<Action> outcomes = new();
        private readonly Action tickLobby;
        private readonly Action tickRoom;
        private Listeners<Action<Party?>> partyChanged;

        /// <summary>
        /// The lobby's. They remember which one it has needed, so that a network that blocks the first does not cost
        /// its time-out for each room.
        /// </summary>
        private Dialers? dialers;
        private bool busy;

        /// <summary>The credentials and the route are for the lobby. ManualReady and Timeline are for rooms.</summary>
        public RoomClient(Schema schema, ClientConfig? config = null)
        {
            schema = RoomMessages.Extend(schema);
            Room = new NetworkClient(schema, config);
            ClientConfig forLobby = Room.Config.CheckedCopy();
            (forLobby.ManualReady, forLobby.Timeline) = (false, false);
            Lobby = new NetworkClient(schema, forLobby);
            (tickLobby, tickRoom) = (Lobby.Tick, Room.Tick);

            Lobby.Connected += SendUnsent;
            Lobby.ConnectFailed += _ => SendUnsent();
            Lobby.Disconnected += _ => SetParty(new Party());
            Lobby.RegisterHandler<Party>(SetParty);
            HandleSeats();
        }

        /// <summary><see cref="Party"/> has changed.</summary>
        public event Action<Party?> PartyChanged
        {
            add => partyChanged.Add(value);
            remove => partyChanged.Remove(value);
        }

        /// <summary>For the login and its events, and for the game's own messages there. Do not tick or connect it directly.</summary>
        public NetworkClient Lobby { get; }

        /// <summary>Plays in one room after another, and keeps its callbacks. Do not tick or connect it directly.</summary>
        public NetworkClient Room { get; }

        /// <summary>
        /// <see cref="NetworkClient.TransferHandler"/> for the lobby and for rooms. A client of a cluster needs one, since a
        /// room may be on another node than the lobby.
        /// </summary>
        public Func<string, IReadOnlyList<IDialer>?>? TransferHandler
        {
            get => Lobby.TransferHandler;
            set => Lobby.TransferHandler = Room.TransferHandler = value;
        }

        /// <summary>The client's party, or null.</summary>
        public Party? Party { get; private set; }

        /// <summary>
        /// Starts to log in, as <see cref="NetworkClient.Connect(IDialer, IDialer[])"/> does. Rooms are reached through
        /// the same dialers.
        /// </summary>
        public void Connect(IDialer dialer, params IDialer[] fallbacks)
        {
            Dialers given = Dialers.Checked(dialer, fallbacks);
            Lobby.Connect(given);
            dialers = given;
        }

        /// <inheritdoc cref="ConnectAsync(IDialer, IDialer[], CancellationToken)"/>
        public Task ConnectAsync(IDialer dialer, CancellationToken cancellationToken = default) =>
            ConnectAsync(dialer, Array.Empty<IDialer>(), cancellationToken);

        /// <summary>Logs in, as <see cref="NetworkClient.ConnectAsync(IDialer, IDialer[], CancellationToken)"/> does.</summary>
        public Task ConnectAsync(IDialer dialer, IDialer[] fallbacks, CancellationToken cancellationToken = default)
        {
            if (cancellationToken.IsCancellationRequested)
            {
                return Task.FromCanceled(cancellationToken);
            }

            Connect(dialer, fallbacks);
            return Lobby.Admission(cancellationToken);
        }

        /// <summary>
        /// Ticks both connections. If a callback throws, it does all the rest of its work, and then lets the exception
        /// go on.
        /// </summary>
        public void Tick()
        {
            if (busy)
            {
                throw new InvalidOperationException("Tick was called from one of the client's callbacks.");
            }

            busy = true;
            CancelUnsent();
            callbacks.Run(tickLobby);
            GoToSeat();
            callbacks.Run(tickRoom);
            DispatchOutcomes();
            busy = false;
            callbacks.Rethrow();
        }

        /// <summary>Leaves the room and the lobby. Requests that have had no outcome get theirs.</summary>
        public void Disconnect()
        {
            callbacks.Run(Leave);
            callbacks.Run(Lobby.Disconnect);
            if (busy)
            {
                return;
            }

            DispatchOutcomes();
            callbacks.Rethrow();
        }

        public void Dispose()
        {
            try
            {
                Disconnect();
            }
            finally
            {
                Room.Dispose();
                Lobby.Dispose();
            }
        }

        public Task<RoomPage> ListAsync(RoomFilter? filter = null, CancellationToken cancellationToken = default) =>
            RequestAsync<RoomPage>(new RoomMessages.List(filter ?? new RoomFilter()), cancellationToken);

        /// <summary>Starts a party, which this client leads. It leaves any other.</summary>
        public Task<Party> CreatePartyAsync(CancellationToken cancellationToken = default) =>
            RequestAsync<Party>(default(RoomMessages.CreateParty), cancellationToken);

        /// <summary>Joins a party, and leaves any other. From then on the client follows the leader into each room.</summary>
        public Task<Party> JoinPartyAsync(string code, CancellationToken cancellationToken = default) =>
            RequestAsync<Party>(new RoomMessages.JoinParty { Code = code }, cancellationToken);

        /// <summary>Leaves the party, but not the room. If the leader leaves, the oldest member leads.</summary>
        public void LeaveParty() => Tell(default(RoomMessages.LeaveParty));

        /// <summary>Returns why a client has refused to send or to connect, which may be for what its server has said.</summary>
        private static Exception? RefusalOf(Action attempt)
        {
            try
            {
                attempt();
                return null;
            }
            catch (Exception refusal) when (refusal is ArgumentException or InvalidOperationException)
            {
                return refusal;
            }
        }

        private Task<TReply> RequestAsync<TReply>(
            INetworkMessage request, CancellationToken cancellationToken) where TReply : INetworkMessage
        {
            var task = new TaskCompletionSource<TReply>();
            Request<TReply>(request, (reply, error) => task.Settle(reply, error), cancellationToken, cancellationToken);
            return task.Task;
        }

        /// <summary>The first token ends the wait for the login, and the second that for the reply.</summary>
        private void Request<TReply>(
            INetworkMessage request, Action<TReply, Exception?> done, CancellationToken beforeSending, CancellationToken afterSending)
        {
            WhenLoggedIn(
                error =>
                {
                    error ??= RefusalOf(() =>
                        Lobby.Request<TReply>(request, (reply, failure) => done(reply, LobbyException.Of(failure)), afterSending));
                    if (error != null)
                    {
                        outcomes.Enqueue(() => done(default!, error));
                    }
                },
                beforeSending);
        }

        /// <summary>Sends the lobby a message that means nothing to one that has gone, or that cannot take it.</summary>
        private void Tell(INetworkMessage message) =>
            WhenLoggedIn(error => _ = error ?? RefusalOf(() => Lobby.Send(message)), CancellationToken.None);

        /// <summary>Calls send now, or else once the login has succeeded or failed, with why it cannot send if it cannot.</summary>
        private void WhenLoggedIn(Action<Exception?> send, CancellationToken cancellation)
        {
            if (cancellation.IsCancellationRequested)
            {
                send(new OperationCanceledException(cancellation));
            }
            else if (Lobby.IsConnecting)
            {
                unsent.Add((send, cancellation));
            }
            else if (Lobby.IsConnected)
            {
                send(null);
            }
            else
            {
                send(new ConnectionClosedException(
                    Lobby.Error ?? new CloseError(CloseReason.Closed, "the client has no connection to a lobby")));
            }
        }

        private void SendUnsent()
        {
            var waiting = unsent.ToList();
            unsent.Clear();
            foreach ((Action<Exception?> send, CancellationToken cancellation) in waiting)
            {
                WhenLoggedIn(send, cancellation);
            }
        }

        private void CancelUnsent()
        {
            if (unsent.Exists(request => request.Cancellation.IsCancellationRequested))
            {
                SendUnsent();
            }
        }

        private void DispatchOutcomes()
        {
            for (int due = outcomes.Count; due > 0 && outcomes.TryDequeue(out Action? outcome); due--)
            {
                callbacks.Run(outcome);
            }
        }

        private void SetParty(Party party)
        {
            Party before = Party ?? new Party();
            if ((party.Code, party.Members, party.IsLeader) == (before.Code, before.Members, before.IsLeader))
            {
                return;
            }

            Party = party.Code.Length == 0 ? null : party;
            callbacks.Raise(partyChanged, Party);
        }
    }
}
