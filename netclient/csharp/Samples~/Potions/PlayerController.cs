using Kagami.Unity;
using UnityEngine;

namespace Potions
{
    public class PlayerController : NetworkBehaviour<Player>
    {
        public override void OnStartClient()
        {
            NetIdentity.HealthChanged += OnHealthChanged;
            OnHealthChanged(0, NetIdentity.Health);
        }

        public void OnDrank(int amount) => Debug.Log($"Gulp! +{amount}");

        private void OnHealthChanged(int before, int now) => Debug.Log($"Health: {now}");

        private void Update()
        {
            if (!IsLocalPlayer) return;
            transform.Translate(Input.GetAxis("Horizontal") * 5 * Time.deltaTime, 0, 0);
            if (Input.GetButtonDown("Jump")) NetIdentity.Command(new Drink());
        }
    }
}
