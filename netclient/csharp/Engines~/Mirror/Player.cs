using Mirror;
using UnityEngine;

namespace PotionsOnMirror
{
    /// <summary>The game that docs/unity.md starts from.</summary>
    public class Player : NetworkBehaviour
    {
        [SyncVar(hook = nameof(OnHealthChanged))]
        private int health = 40;

        [Command]
        private void CmdDrink()
        {
            int amount = System.Math.Min(25, 100 - health);
            health += amount;
            RpcDrank(amount);
        }

        [ClientRpc]
        private void RpcDrank(int amount) => Debug.Log($"Gulp! +{amount}");

        private void OnHealthChanged(int before, int now) => Debug.Log($"Health: {now}");

        private void Update()
        {
            if (!isLocalPlayer) return;
            transform.Translate(Input.GetAxis("Horizontal") * 5 * Time.deltaTime, 0, 0);
            if (Input.GetButtonDown("Jump")) CmdDrink();
        }
    }
}
