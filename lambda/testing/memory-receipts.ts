import type { ReceiptStore } from '../subscriber/backend';
import type { ClaimResult, ClaimTerms, Receipt } from '../subscriber/receipts';

export class MemoryReceipts implements ReceiptStore {
  readonly rows = new Map<string, Receipt>();

  claim(key: string, { eventKey, leaseUntil, lastChance }: ClaimTerms): Promise<ClaimResult> {
    const earlier = this.rows.get(key);
    if (earlier?.state === 'running') return Promise.resolve({ outcome: 'leased', receipt: earlier });
    if (earlier?.state === 'done' || earlier?.state === 'skipped')
      return Promise.resolve({ outcome: 'finished', receipt: earlier });
    const claim = { key, eventKey, leaseUntil, lastChance, attempts: (earlier?.attempts ?? 0) + 1 };
    const receipt: Receipt = { ...claim, state: 'running', version: 1, owner: '', updatedAt: '', expiresAt: 0 };
    this.rows.set(key, receipt);
    return Promise.resolve({ outcome: 'claimed', receipt });
  }

  renew(): Promise<boolean> {
    return Promise.resolve(true);
  }

  succeed(receipt: Receipt): Promise<void> {
    return this.release(receipt, 'done');
  }

  release(receipt: Receipt, state: Receipt['state'], error?: string): Promise<void> {
    this.rows.set(receipt.key, { ...receipt, state, error });
    return Promise.resolve();
  }
}
